// A real tailmark-server on a free loopback port, with a small client for it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const ADMIN = 'admin-token-for-tests';
export const BUILD = resolve(ROOT, process.env.TAILMARK_TEST_BUILD || 'build');

/** A database in a PostgreSQL cluster of its own. */
export async function startPostgres() {
  const lender = spawn(process.env.PYTHON ?? '/usr/bin/python3', ['-B', '-m', 'support.lend_database'], {
    cwd: join(ROOT, 'tests'),
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(lender, 'exit');
  const [line] = await Promise.race([once(createInterface(lender.stdout), 'line'), exited]);
  assert.equal(typeof line, 'string', 'PostgreSQL did not start');
  return {
    address: line,
    stop() {
      lender.stdin.end();
      return exited;
    },
  };
}

export const startServer = (...flags) => startServerWith({}, flags);

/** Without `db` it gets a file, or with TAILMARK_TEST_DATABASE=postgresql a cluster of its own. */
export async function startServerWith({ db, env }, flags) {
  const folder = mkdtempSync(join(tmpdir(), 'tailmark-browser-'));
  const needsCluster = !db && process.env.TAILMARK_TEST_DATABASE === 'postgresql';
  const database = needsCluster ? await startPostgres() : { address: db ?? join(folder, 'test.db'), stop() {} };
  const child = spawn(join(BUILD, 'tailmark-server'), ['--db', database.address, '--listen', '127.0.0.1:0', ...flags], {
    cwd: folder,
    env: { PATH: process.env.PATH, TAILMARK_ADMIN_TOKEN: ADMIN, G_SLICE: 'always-malloc', ...env },
  });
  const exited = once(child, 'exit');
  process.on('exit', () => child.kill());
  let log = '';
  const url = await new Promise((found, failed) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        log = (log + text).slice(-8000);
        const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\S*\n/.exec(log);
        if (address) found(address[1]);
      });
    }
    exited.then(() => failed(new Error(`the server ended:\n${log}`)), failed);
  });

  /** As the admin. `path` is below /api/v1/. */
  async function call(method, path, body) {
    const headers = { Authorization: `Bearer ${ADMIN}`, 'Content-Type': 'application/json' };
    const sent = typeof body === 'object' ? JSON.stringify(body) : body;
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: sent });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  return {
    url,
    call,
    get: (path) => call('GET', path),
    /** Posts runs in order, `together` at a time, and gives the replies. */
    async post(project, runs, together = 1) {
      const replies = [];
      for (let at = 0; at < runs.length; at += together) {
        const batch = runs.slice(at, at + together).map((run) => call('POST', `projects/${project}/runs`, run));
        replies.push(...(await Promise.all(batch)));
      }
      return replies;
    },
    async stop() {
      child.kill();
      const [status] = await exited;
      await database.stop();
      rmSync(folder, { recursive: true, force: true });
      assert.equal(status, 0, log);
    },
  };
}
