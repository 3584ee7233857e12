// What the page asks. It lives in the URL, as in #given.Smoker=true&do.XRay=false&explain=Cancer&state=true

export class Question {
  /** By name: { role, value }, where the role is "given" or "do". */
  findings = new Map();
  target = null;
  targetState = null;

  constructor(onChange) {
    this.onChange = onChange;
    this.#readAddress();
    addEventListener("popstate", () => {
      this.#readAddress();
      onChange();
    });
  }

  set(name, role, value) {
    this.findings.set(name, { role, value });
    this.#changed();
  }

  withdraw(...names) {
    for (const name of names) this.findings.delete(name);
    this.#changed();
  }

  explain(target, state = null) {
    [this.target, this.targetState] = [target, state];
    this.#changed();
  }

  toJSON() {
    const withRole = (wanted) =>
      Object.fromEntries(
        [...this.findings].flatMap(([name, { role, value }]) => (role === wanted ? [[name, value]] : [])),
      );
    return { given: withRole("given"), do: withRole("do") };
  }

  #readAddress() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    this.findings.clear();
    for (const [key, value] of parameters) {
      const [, role, name] = key.match(/^(given|do)\.(.*)$/s) ?? [];
      if (role) this.findings.set(name, { role, value });
    }
    [this.target, this.targetState] = [parameters.get("explain"), parameters.get("state")];
  }

  #changed() {
    const parameters = new URLSearchParams();
    for (const [name, { role, value }] of this.findings) parameters.set(`${role}.${name}`, value);
    if (this.target !== null) parameters.set("explain", this.target);
    if (this.targetState !== null) parameters.set("state", this.targetState);
    history.pushState(null, "", parameters.size ? `#${parameters}` : location.pathname);
    this.onChange();
  }
}
