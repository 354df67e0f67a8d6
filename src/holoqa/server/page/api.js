// Call the server.

/** Get `path`, or post `body` to it. A failure is thrown with a message fit to show. */
export async function call(path, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body, wellFormed),
  };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `the server replied with status ${response.status}`);
}

/** Half an emoji can be pasted, but not sent. Its stand-in is one code point too. */
function wellFormed(_, value) {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}
