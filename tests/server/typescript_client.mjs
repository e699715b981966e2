// The official TypeScript client, worked line by line: [tool, arguments] in, the reply out.
// It throws if a reply, an error included, does not fit the tool's output schema.

import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { url, secret, command, args } = JSON.parse(process.argv[2]);
const requestInit = { headers: { Authorization: `Bearer ${secret}` } };
const client = new Client({ name: "test", version: "1" });
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit })
    : new StdioClientTransport({ command, args, env: process.env }),
);
// The client validates only what it has listed.
await client.listTools();
for await (const line of createInterface({ input: process.stdin })) {
  const [name, given] = JSON.parse(line);
  const result = await client.callTool({ name, arguments: given }).catch((thrown) => ({
    structuredContent: { thrown: String(thrown) },
  }));
  console.log(JSON.stringify(result.structuredContent));
}
await client.close();
