"""From a question and a context to answers, without torch."""
