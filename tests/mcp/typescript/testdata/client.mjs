// Calls zuno mcp with a timeout shorter than the work, and prints how each call ended.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { setTimeout as sleep } from "node:timers/promises";

const timeout = 3000, seconds = 5;
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => sleep(seconds * 1000, { action: "accept", content: { answer: "yes" } }));
await client.connect(new StdioClientTransport({ command: "zuno", args: ["mcp"], env: process.env }));
client.onerror = (error) => console.log("stray message:", error.message);

const call = (command, options) =>
  client.callTool({ name: "shell", arguments: { command } }, undefined, { timeout, ...options })
    .then((result) => result.structuredContent.output.trim(), (error) => `error ${error.code}`);
const patient = { resetTimeoutOnProgress: true, onprogress() {} };
console.log((await Promise.all([
  call(`sleep ${seconds}; echo slept`, patient),
  call("mkdir tree; rm -r tree; echo approved", patient),
  call(`sleep ${seconds}; echo slept`, {}),
])).join(", "));
await sleep(1200); // progress after a result would be a stray message
await client.close();
