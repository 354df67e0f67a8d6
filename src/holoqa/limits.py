"""Every stated limit. Each is far above real use, and passing one is refused by name."""

MAX_QUESTION_CHARACTERS = 10_000
"""The longest question: about 1,500 words."""

MAX_CONTEXT_CHARACTERS = 50_000_000
"""The longest context: about a hundred novels."""

MAX_TOKEN_CHARACTERS = 1_000_000
"""The longest single token, which leaves room for an image pasted in as text."""

MAX_FILE_BYTES = 1_000_000_000
"""The largest file, word vectors aside: over thirty times SQuAD's training set."""

MAX_DECOMPRESSED_BYTES = 1_000_000_000
"""The most that a compressed file may expand to, word vectors aside."""

MAX_NESTING = 100
"""How deep JSON arrays and objects may nest. SQuAD's nest nine deep."""

MAX_VECTOR_FILE_BYTES = 50_000_000_000
"""The most text in a word-vector file, which is streamed. GloVe 840B has 5.6 GB."""

MAX_VECTOR_LINE_BYTES = 1_000_000
"""The longest line of a word-vector file: about 100,000 dimensions."""

MAX_REQUEST_BYTES = 10_000_000
"""The largest HTTP request body: about a dozen novels."""

MAX_BATCH_QUESTIONS = 10_000
"""The most questions in one HTTP request."""

MAX_TOP_K = 100
"""The most answers to one question over HTTP, where each comes with its passage."""

MAX_BATCH_ANSWERS = 100_000
"""The most answers in one HTTP reply."""

MAX_REPLY_BYTES = 50_000_000
"""The most that the answers in one HTTP reply may take, with their passages."""

MAX_GLOBS_CHARACTERS = 4_000
"""The most characters in the globs of one HTTP request's filter."""

MAX_TAGGED_CHARACTERS = 100_000
"""The longest text whose tokens are listed over HTTP."""

MAX_DOCUMENT_BYTES = 50_000_000
"""The largest text, Markdown or HTML document, and the most XML in a Word document."""

MAX_HTML_NESTING = 10_000
"""How deep a web page's blocks may nest. Browsers flatten pages at about 500."""

MAX_MAIL_NESTING = 50
"""How deep the parts of an e-mail may nest. Each forwarding adds about two levels."""

MAX_MAIL_HEADER_CHARACTERS = 100_000
"""The longest header of an e-mail: about two thousand recipients."""

MAX_RST_CHARACTERS = 5_000_000
"""The longest reStructuredText document."""

MAX_RST_LINE_CHARACTERS = 10_000
"""The longest line of reStructuredText, as in docutils."""

MAX_MARKDOWN_NESTING = 100
"""How deep Markdown's blocks may nest. A list and its item count as two."""

MAX_PDF_PAGES = 20_000
"""The most pages in a PDF."""

MAX_TABLE_CELLS = 5_000_000
"""The most cells in one table or sheet, once merged cells are counted out."""

MAX_CONVERSION_SECONDS = 900
"""The most time that converting one file may take."""

MAX_CONVERSION_BYTES = 3_000_000_000
"""The most memory that converting one file may take."""

MAX_XML_NODES = 2_000_000
"""The most elements and texts in one part of an office document, Excel's sheets aside."""

MAX_WORKBOOK_BYTES = 400_000_000
"""The most XML in an Excel workbook, which leaves room for the largest table."""

MAX_RTF_BYTES = 200_000_000
"""The largest RTF document, which holds its pictures as text."""

MAX_METADATA_CHARACTERS = 10_000
"""How much of one document's metadata an index keeps. A whole page or an embedding is more."""
