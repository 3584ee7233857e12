// Requests to the explorer's server. None of them throws: a failure comes back as { error }.

/** With a `question`, the request is a POST. A reply that is not JSON comes back as { blob }. */
export async function request(path, { parameters = {}, question } = {}) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) };
  try {
    const response = await fetch(`/api/${path}?${new URLSearchParams(parameters)}`, question ? post : {});
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    return response.ok ? { blob: await response.blob() } : { error: `The explorer failed: ${response.statusText}` };
  } catch {
    return { error: "The explorer cannot be reached." };
  }
}

/**
 * A function that calls `ask` and hands the reply to `show`, with `region` marked busy in between.
 * One request runs at a time, and a reply is dropped if the function was called again meanwhile.
 * Its promise is kept once the last reply is shown.
 */
export function latestOnly(region, ask, show) {
  let calls = 0;
  let running = null;

  async function run() {
    region.ariaBusy = "true";
    let reply, asked;
    do {
      asked = calls;
      reply = await ask();
    } while (asked !== calls);
    running = null;
    region.ariaBusy = "false";
    show(reply);
  }

  return () => {
    calls += 1;
    return (running ??= run());
  };
}
