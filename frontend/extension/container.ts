// The file that JupyterLab loads: a Module Federation container. It is handed JupyterLab's own
// copies of the libraries, so the bundle holds none of them.

type Scope = Record<string, Record<string, { get(): Promise<() => unknown> }>>;

/** Where the bundle's `require` looks. See build.mjs. */
declare const borrowed: Record<string, unknown>;
declare const BORROWED_NAMES: string[];

let scope: Scope;

const container = {
  init(shared: Scope) {
    scope = shared;
  },
  async get() {
    for (const name of BORROWED_NAMES) {
      const [ownCopy] = Object.values(scope[name]); // JupyterLab offers its own first.
      borrowed[name] = (await ownCopy.get())();
    }
    const { plugin } = await import("./plugin");
    return () => ({ __esModule: true, default: plugin });
  },
};

const page = window as { _JUPYTERLAB?: object };
page._JUPYTERLAB = Object.assign(page._JUPYTERLAB ?? {}, { clkit: container });
