// The state of one mock forge: real bare repositories, and a tracker in memory.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

// The packages that scripts/install-tool installs, in the folder given as the first argument.
export const installed = createRequire(`${process.argv[2]}/`);

export const now = () => new Date().toISOString().replace(/\.\d+/, "");
export const latest = (things, time = "updated") =>
  things.toReversed().sort((a, b) => (a[time] < b[time]) - (a[time] > b[time]));

// Calls the first route, `"METHOD /pattern"`, that fits, with what the pattern captures.
export function route(routes, { method, url }, prefix) {
  for (const [key, handler] of Object.entries(routes)) {
    const found = `${method} ${url.pathname.slice(prefix.length)}`.match(`^${key}$`);
    if (found) return handler(...found.slice(1).map(decodeURIComponent));
  }
  throw new Error(`no such endpoint: ${method} ${url.pathname}`);
}

export class World {
  // Issues and pull requests, all of the first repository.
  threads = [];
  repositories = [];
  labels = [];
  statuses = [];
  releases = [];
  protections = [];
  lastComment = 4_000_000_000;

  log = [];
  roundTrips = 0;
  faults = [];
  // GraphQL fields that fail, by name.
  brokenFields = [];
  // Requests that the real forge would refuse. Any one fails the test.
  complaints = [];
  // Names that the first repository had before it was renamed.
  formerSlugs = [];
  // How many more searches the rate limit allows.
  searchesLeft = Infinity;

  constructor(settings) {
    Object.assign(this, settings);
  }

  get slug() {
    return this.repositories[0];
  }

  git(slug, ...args) {
    const options = { encoding: "utf8", env: { PATH: process.env.PATH, HOME: this.home }, stdio: "pipe" };
    return execFileSync("git", ["--git-dir", `${this.folder}/${slug}.git`, ...args], options).trim();
  }

  refresh() {
    this.known = {};
  }

  // Short name to commit, newest first, for `refs/heads/` or `refs/tags/`.
  refs(prefix, slug = this.slug) {
    const list = () => this.git(slug, "for-each-ref", "--sort=-creatordate", "--format=%(refname:strip=2) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)", prefix);
    return (this.known[slug + prefix] ??= new Map(list().split("\n").filter(Boolean).map((line) => line.split(" "))));
  }

  thread(number) {
    return this.threads[number - 1];
  }

  get issues() {
    return this.threads.filter((thread) => !thread.base);
  }

  // An open pull request follows its branch.
  get pulls() {
    const pulls = this.threads.filter((thread) => thread.base);
    for (const pull of pulls.filter((pull) => pull.state === "open")) {
      const sha = this.refs("refs/heads/", pull.from).get(pull.branch);
      if (!sha || sha === pull.sha) continue;
      this.git(pull.from, "push", "-qf", `${this.folder}/${this.slug}.git`, `${sha}:refs/pull/${pull.number}/head`);
      Object.assign(pull, { sha, commits: this.git(this.slug, "rev-list", `${pull.base}..${sha}`).split("\n") });
    }
    return pulls;
  }

  get comments() {
    return this.threads.flatMap((thread) => thread.comments);
  }

  open(author, fields) {
    const times = { created: now(), updated: now() };
    const thread = { number: this.threads.length + 1, author, state: "open", body: "", labels: [], comments: [], ...times, ...fields };
    this.threads.push(thread);
    return thread;
  }

  edit(thing, fields) {
    if (fields.state) thing.closed = fields.state === "open" ? undefined : now();
    if (fields.state === "open") thing.reopened = true;
    return Object.assign(thing, { updated: now() }, fields);
  }

  comment(thread, author, body) {
    const comment = { id: ++this.lastComment, on: thread.number, author, body, created: now(), updated: now() };
    this.edit(thread, { comments: [...thread.comments, comment] });
    return comment;
  }

  uncomment(id) {
    for (const thread of this.threads) thread.comments = thread.comments.filter((comment) => comment.id != id);
  }

  // Every run on a commit, oldest first. A rerun is a further run of the same name.
  runs(sha) {
    return this.statuses.map((it, n) => ({ id: n + 1, ...it })).filter((it) => it.sha === sha);
  }

  // The newest run of each name.
  checks(sha) {
    return [...new Map(this.runs(sha).map((it) => [it.context, it])).values()];
  }

  // The present name of a repository, if there is one.
  resolve(slug) {
    return this.formerSlugs.includes(slug) ? this.slug : this.repositories.find((it) => it === slug);
  }
}
