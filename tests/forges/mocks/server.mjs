// Serves mock forges on loopback until standard input closes. It prints the port on which a test
// asks for a forge of its own: POST {kind, folder, home}, answered with that forge's port.
//
// Each forge has its own API under /api, and under /control the part of Gitea's API with which the
// tests arrange things, so that one scenario runs on all three.
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { control } from "./control.mjs";
import { github } from "./github.mjs";
import { gitlab } from "./gitlab.mjs";
import { World } from "./world.mjs";

const listen = (handler, tls) =>
  new Promise((done) => {
    const server = tls ? createTlsServer(tls, handler) : createServer(handler);
    server.listen(0, "127.0.0.1", () => done(server.address().port));
  });

// Holds every reply until no request has come for a second. Requests that are released together
// did not wait for each other, so the releases count the round trips.
async function wave(world) {
  const mine = world.log.length;
  world.wave ??= new Promise((release) => (world.release = release));
  const released = world.wave;
  await sleep(1000);
  if (world.log.length === mine) {
    world.roundTrips += 1;
    world.wave = undefined;
    world.release();
  }
  await released;
}

async function serve(world, api, request) {
  const url = new URL(request.url, world.base);
  const raw = await text(request);
  const call = { method: request.method, url, body: raw ? JSON.parse(raw) : {} };
  call.token = request.headers.authorization?.replace(/^Bearer /, "");
  call.user = call.token?.match(/secret-of-(.+)/)?.[1];
  world.refresh();
  if (url.pathname === "/control/tls") return { body: await listen(world.handler, call.body) };
  if (url.pathname.startsWith("/control")) return control(world, call);

  const entry = { request: `${call.method} ${request.url} ${raw}`, token: call.token };
  world.log.push(entry);
  if (world.countsRoundTrips) await wave(world);
  if (world.latency) await sleep(world.latency);
  const fault = world.faults.find((it) => it.times !== 0 && entry.request.includes(it.on ?? ""));
  if (fault?.times) fault.times -= 1;
  if (fault && !fault.afterwards) return fault;
  const reply = call.user ? await api(world, call) : { status: 401, body: { message: "Bad credentials" } };
  entry.bytes = JSON.stringify(reply.body ?? "").length;
  return fault ?? reply;
}

const port = await listen(async (request, response) => {
  const { kind, ...settings } = await json(request);
  const world = new World(settings);
  world.handler = async (request, response) => {
    const reply = await serve(world, { github, gitlab }[kind], request).catch((error) => {
      world.complaints.push(String(error.stack));
      return { status: 400, body: { message: error.message } };
    });
    if (reply.hang) return;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(reply.raw ?? JSON.stringify(reply.body));
  };
  const port = await listen(world.handler);
  world.base = `http://127.0.0.1:${port}`;
  response.end(String(port));
});
console.log(port);
process.stdin.on("end", () => process.exit()).resume();
