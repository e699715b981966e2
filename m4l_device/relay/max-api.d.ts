/** The part that we use of the module that Max gives to node.script. */
declare module "max-api" {
  const max: {
    addHandler(selector: string, handler: (...atoms: unknown[]) => void): void;
    outlet(...atoms: (string | number)[]): Promise<unknown>;
    post(text: string): Promise<unknown>;
  };
  export default max;
}
