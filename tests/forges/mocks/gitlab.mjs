// The part of GitLab's REST and GraphQL APIs that the product uses, written from GitLab's API
// reference and source. A path, parameter or field that is not listed here fails the test.
import { execute } from "./github.mjs";
import { installed, latest, route } from "./world.mjs";

const schema = installed("graphql").buildSchema(`
  type Query { project(fullPath: ID!): Project }
  type Project {
    mergeRequests(
      sourceBranches: [String!], targetBranches: [String!], iids: [String!], state: MergeRequestState, first: Int, after: String
    ): MergeRequestConnection
    mergeRequest(iid: String!): MergeRequest
  }
  enum MergeRequestState { opened merged }
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  type MergeRequestConnection { pageInfo: PageInfo! nodes: [MergeRequest] }
  type MergeRequest {
    iid: String! targetBranch: String! draft: Boolean! conflicts: Boolean! diffHeadSha: String
    detailedMergeStatus: DetailedMergeStatus autoMergeEnabled: Boolean! autoMergeStrategy: String
    reviewers: MergeRequestReviewerConnection headPipeline: Pipeline userPermissions: MergeRequestPermissions!
  }
  type MergeRequestPermissions { canMerge: Boolean! }
  enum DetailedMergeStatus { MERGEABLE NEED_REBASE NOT_APPROVED CONFLICT DRAFT_STATUS UNCHECKED }
  type MergeRequestReviewerConnection { nodes: [MergeRequestReviewer] }
  type MergeRequestReviewer { username: String! mergeRequestInteraction: UserMergeRequestInteraction }
  type UserMergeRequestInteraction { reviewState: MergeRequestReviewState }
  enum MergeRequestReviewState { UNREVIEWED REQUESTED_CHANGES APPROVED }
  type Pipeline { status: Status! jobs(retried: Boolean): CiJobConnection }
  type CiJobConnection { nodes: [CiJob] }
  type CiJob { name: String status: Status allowFailure: Boolean! }
  enum Status { RUNNING SUCCESS FAILED CANCELED }
`);

const STATUS = { pending: "running", success: "success", failure: "failed", cancelled: "canceled" };
const PARAMETERS = "page per_page scope state order_by sort iids[] target_branch action search search_type in regex".split(" ");
const MISSING = { status: 404, body: { message: "404 Not found" } };

// Issues are searched by Postgres's full text (app/models/concerns/pg_full_text_searchable.rb), where a
// term matches the beginning of a token. A whole URL is three tokens: host and path, host, and path. The
// mock's own address stands for a name with a dot. A path with no host falls apart at `/-`.
function matchesFullText(text, term) {
  const tokens = (word) => {
    const [, host, path] = word.match(/https?:\/\/([^/]+)(\S*)/) ?? [];
    return host ? [host + path, host, path] : word.replace(/.*\]\(/, "").split(/\/-(?=\/)/);
  };
  const all = text.toLowerCase().split(/\s+/).flatMap(tokens);
  const wanted = term.startsWith("/") ? term.split(/\/-(?=\/)/).map((it) => it.replace(/\/$/, "")) : [term];
  return wanted.every((prefix) => all.some((token) => token.startsWith(prefix)));
}

function resolvers(world, user) {
  const reviewer = (username, reviewState) => ({ username, mergeRequestInteraction: { reviewState } });
  const pipeline = (sha) => {
    const nodes = world.checks(sha).map((it) => ({ name: it.context, status: STATUS[it.state].toUpperCase(), allowFailure: false }));
    const status = ["FAILED", "RUNNING", "CANCELED", "SUCCESS"].find((status) => nodes.some((job) => job.status === status));
    return status && { status, jobs: { nodes: nodes.slice(0, 100) } };
  };
  const mergeRequest = (it) => ({
    iid: String(it.number),
    targetBranch: it.base,
    draft: Boolean(it.draft),
    conflicts: Boolean(it.conflict),
    diffHeadSha: it.sha,
    detailedMergeStatus: it.unchecked ? "UNCHECKED" : it.behind ? "NEED_REBASE" : it.needsApproval ? "NOT_APPROVED" : "MERGEABLE",
    autoMergeEnabled: Boolean(it.queued),
    autoMergeStrategy: it.queued && "merge_train",
    userPermissions: { canMerge: world.slug.startsWith(`${user}/`) },
    headPipeline: () => pipeline(it.sha),
    reviewers: {
      nodes: [
        ...it.reviewers.map((name) => reviewer(name, "UNREVIEWED")),
        ...it.reviews.map((review) => reviewer(review.author, review.objects ? "REQUESTED_CHANGES" : "APPROVED")),
      ],
    },
  });
  const project = {
    mergeRequest: ({ iid }) => mergeRequest(world.pulls.find((it) => it.number == iid)),
    mergeRequests: ({ sourceBranches, targetBranches, iids, state, first, after }) => {
      // A query may have a complexity of 250, and each `first` with `iids` adds a twentieth of its fields.
      if (iids && first > 50) throw new Error("the query is too complex");
      const fits = (it) =>
        (sourceBranches?.includes(it.branch) ?? true) &&
        (targetBranches?.includes(it.base) ?? true) &&
        (iids?.includes(String(it.number)) ?? true) &&
        (!state || state.startsWith(it.state));
      const all = world.pulls.filter(fits).toReversed();
      const [start, end] = [Number(after ?? 0), Number(after ?? 0) + Math.min(first, 100)];
      return { pageInfo: { hasNextPage: end < all.length, endCursor: String(end) }, nodes: all.slice(start, end).map(mergeRequest) };
    },
  };
  return { project: ({ fullPath }) => (world.repositories.includes(fullPath) ? project : null) };
}

export function gitlab(world, call) {
  const { url, body, user } = call;
  if (url.pathname === "/api/graphql") return execute(schema, world, resolvers(world, user), body);
  const query = url.searchParams;
  const unknown = [...query.keys()].find((name) => !PARAMETERS.includes(name));
  if (unknown) throw new Error(`no such parameter: ${unknown}`);

  const list = (all, show) => {
    const [size, page] = [Math.min(query.get("per_page") ?? 20, 100), Number(query.get("page") ?? 1)];
    const next = new URL(url);
    next.searchParams.set("page", page + 1);
    const link = page * size < all.length ? `<${next}>; rel="next"` : `<${url}>; rel="last"`;
    return { headers: { link }, body: all.slice((page - 1) * size, page * size).map(show) };
  };
  const kind = (it) => (it.base ? "merge_requests" : "issues");
  const written = (it) => ({ author: { username: it.author }, created_at: it.created.replace("Z", ".000Z") });
  const thread = (it) => ({
    ...written(it),
    iid: it.number,
    project_id: 1,
    title: it.title,
    description: it.body || null,
    state: it.state === "open" ? "opened" : it.state,
    labels: it.labels,
    closed_at: it.state === "closed" ? it.closed : null,
    web_url: `${world.base}/${world.slug}/-/${kind(it)}/${it.number}`,
    ...(it.base && {
      source_branch: it.branch,
      target_branch: it.base,
      sha: it.sha,
      merged_at: it.mergedAs ? it.closed : null,
      merge_commit_sha: null,
      squash_commit_sha: it.mergedAs ?? null,
    }),
  });
  const note = (it) => ({
    ...written(it),
    id: it.id,
    body: it.body,
    system: false,
    noteable_iid: it.on,
    noteable_type: world.thread(it.on).base ? "MergeRequest" : "Issue",
  });
  const events = (comments) => list(latest(comments, "created"), (it) => ({ project_id: 1, action_name: "commented on", note: note(it) }));
  const of = (name) => (name === "issues" ? world.issues : world.pulls);
  const one = (name, iid, answer) => {
    const found = of(name).find((it) => it.number == iid);
    return found ? answer(found) : MISSING;
  };
  const term = (query.get("search") ?? "").replaceAll('"', "").toLowerCase();
  const has = (text) => text.toLowerCase().includes(term);
  const fits = (it) =>
    (query.get("scope") !== "created_by_me" || it.author === user) &&
    (query.get("state")?.startsWith(it.state) ?? true) &&
    (query.get("target_branch") ?? it.base) === it.base &&
    (!query.has("iids[]") || query.getAll("iids[]").includes(String(it.number))) &&
    has(it.title);
  // GitLab runs a line such as `/close` as a command, and drops it from the text.
  const literal = (text) => {
    if (/^\/\w+( |$)/m.test(text)) throw new Error(`this text would run a quick action: ${text}`);
    return text.trimEnd();
  };
  const update = (it) => {
    if (body.state_event) world.edit(it, { state: { close: "closed", reopen: "open" }[body.state_event] });
    if (body.description) world.edit(it, { body: literal(body.description) });
    it.labels = [...it.labels, ...(body.add_labels?.split(",") ?? [])].filter((name) => name !== body.remove_labels);
    return { body: thread(it) };
  };

  const slug = decodeURIComponent(url.pathname.match(/^\/api\/v4\/projects\/([^/]+)/)?.[1] ?? world.slug);
  if (world.formerSlugs.includes(slug)) return { status: 301, headers: { location: `${world.base}/api/v4/projects/1` } };
  if (!world.repositories.includes(slug)) return { status: 404, body: { message: "404 Project Not Found" } };
  const project = "/projects/[^/]+";
  const noted = `${project}/(issues|merge_requests)/(\\d+)`;
  const routes = {
    "GET /user": () => ({ body: { username: user } }),
    "GET /events": () => events(world.comments.filter((it) => it.author === user)),
    [`GET ${project}`]: () => ({
      body: {
        id: world.repositories.indexOf(slug) + 1,
        path_with_namespace: slug,
        default_branch: "main",
        issues_enabled: !world.issuesAreOff,
        forked_from_project: slug !== world.slug ? { path_with_namespace: world.slug } : world.parent && { path_with_namespace: world.parent },
      },
    }),
    [`GET ${project}/events`]: () => events(world.comments),
    [`GET ${project}/releases`]: () => list(world.releases, (it) => ({ tag_name: it.tag_name, upcoming_release: Boolean(it.draft) })),
    [`GET ${project}/search`]: () => {
      if (world.searchesLeft-- <= 0) return { status: 429, headers: { "retry-after": "60" }, raw: "Retry later" };
      // A word of 100 characters counts as abuse, and finds nothing (lib/gitlab/search/abuse_detection.rb).
      const scope = query.get("scope");
      const all = world.searchLags || query.get("search").length >= 100 ? [] : scope === "notes" ? world.comments : of(scope);
      return list(all.filter((it) => (scope === "issues" ? matchesFullText(it.body, term) : has(it.body))), scope === "notes" ? note : thread);
    },
    [`GET ${project}/repository/tags`]: () => list([...world.refs("refs/tags/")], ([name, id]) => ({ name, commit: { id } })),
    [`GET ${project}/repository/branches`]: () => {
      const names = [...world.refs("refs/heads/", slug).keys()].filter((name) => new RegExp(query.get("regex")).test(name));
      return list(names, (name) => ({ name, protected: world.protections.includes(name) }));
    },
    [`GET ${project}/repository/branches/([^/]+)`]: (name) =>
      world.refs("refs/heads/", slug).has(name) ? { body: { name, protected: world.protections.includes(name) } } : MISSING,
    // These are of all the commit's pipelines.
    [`GET ${project}/repository/commits/(\\w+)/statuses`]: (sha) =>
      list(world.runs(sha), (it) => ({ id: it.id, name: it.context, status: STATUS[it.state], allow_failure: false })),
    [`GET ${project}/repository/commits/(\\w+)/merge_requests`]: (sha) => list(world.pulls.filter((it) => it.commits.includes(sha)), thread),
    [`GET ${project}/(issues|merge_requests)`]: (name) =>
      name === "issues" && world.issuesAreOff
        ? { status: 403, body: { message: "403 Forbidden" } }
        : list(latest(slug === world.slug ? of(name).filter(fits) : [], query.get("order_by") === "updated_at" ? "updated" : "created"), thread),
    [`POST ${project}/issues`]: () => {
      const labels = body.labels.split(",").filter(Boolean);
      return { status: 201, body: thread(world.open(user, { title: body.title, body: literal(body.description), labels })) };
    },
    [`GET ${project}/merge_requests/(\\d+)/commits`]: (iid) => one("merge_requests", iid, (it) => list(it.commits, (id) => ({ id }))),
    [`GET ${noted}`]: (name, iid) => one(name, iid, (it) => ({ body: thread(it) })),
    [`PUT ${noted}`]: (name, iid) => one(name, iid, update),
    [`GET ${noted}/notes`]: (name, iid) => one(name, iid, (it) => list(it.comments, note)),
    [`POST ${noted}/notes`]: (name, iid) => one(name, iid, (it) => ({ status: 201, body: note(world.comment(it, user, literal(body.body))) })),
    [`PUT ${noted}/notes/(\\d+)`]: (name, iid, id) =>
      one(name, iid, (it) => ({ body: note(world.edit(it.comments.find((it) => it.id == id), { body: literal(body.body) })) })),
    [`DELETE ${noted}/notes/(\\d+)`]: (name, iid, id) => one(name, iid, () => (world.uncomment(id), { status: 204 })),
  };
  return route(routes, call, "/api/v4");
}
