// GitHub's GraphQL API. graphql-js validates each query against GitHub's published schema and runs
// it on these resolvers, so a reply that does not fit the schema cannot be sent. The limits that the
// schema cannot state are from GitHub's documentation, and from the sources that the comments name.
import { installed, latest } from "./world.mjs";

const { buildClientSchema, graphql, GraphQLError, parse } = installed("graphql");
const introspection = installed("./node_modules/@octokit/graphql-schema/schema.json");
const schema = buildClientSchema(introspection.data ?? introspection);

const refusal = (type, message) => new GraphQLError(message, { extensions: { type } });

const forbidden = () => refusal("FORBIDDEN", "Resource not accessible by personal access token");
// The words of a text. A quoted phrase matches whole words that follow each other. GitHub does not
// document this, so the mock takes the strictest reading that finds a URL at all.
const wordsOf = (text) => ` ${text.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join(" ")} `;

function page(all, { first, last, after }, node = (it) => it) {
  const size = first ?? last;
  if (!(size >= 1 && size <= 100)) throw new Error("a connection needs `first` or `last`, from 1 to 100");
  const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
  const pageInfo = { hasNextPage: start + size < all.length, endCursor: String(start + size) };
  return { pageInfo, nodes: all.slice(start, start + size).map(node) };
}

function resolvers(world, user, token) {
  const isFineGrained = token.startsWith("github_pat_");
  const isAdmin = (slug) => slug.startsWith(`${user}/`);
  const actor = (login) => (login.startsWith("team-") ? { __typename: "Team", slug: login } : { __typename: "User", login });
  const url = (thread) => `${world.base}/${world.slug}/${thread.base ? "pull" : "issues"}/${thread.number}`;
  const written = (it) => ({
    body: it.body,
    createdAt: it.created,
    author: actor(it.author),
    viewerDidAuthor: it.author === user,
    repository: { nameWithOwner: it.elsewhere ?? world.slug, viewerPermission: isAdmin(world.slug) ? "ADMIN" : "READ" },
  });
  const comment = (it) => ({
    ...written(it),
    id: `IC_${it.id}`,
    fullDatabaseId: String(it.id),
    url: `${url(world.thread(it.on))}#issuecomment-${it.id}`,
  });
  // The rollup has superseded runs too (cli/cli, pkg/cmd/pr/checks/aggregate.go). A fine-grained token
  // may read no check run (cli/cli 12597).
  const check = ({ id, context, state, isStatus, workflow = "CI" }) => {
    const time = new Date(id * 1000).toISOString();
    if (isStatus) return { __typename: "StatusContext", context, state: state.toUpperCase(), createdAt: time };
    if (isFineGrained) return forbidden();
    const checkSuite = { workflowRun: { event: "push", workflow: { name: workflow } } };
    return { __typename: "CheckRun", name: context, conclusion: state === "pending" ? null : state.toUpperCase(), startedAt: time, checkSuite };
  };
  const commit = (oid) => ({
    __typename: "Commit",
    oid,
    associatedPullRequests: (args) => page(world.pulls.filter((pull) => pull.commits.includes(oid)), args, thread),
    statusCheckRollup: () => (world.runs(oid).length ? { contexts: (args) => page(world.runs(oid), args, check) } : null),
  });
  const pullFields = (it) => ({
    __typename: "PullRequest",
    headRefOid: it.sha,
    headRefName: it.branch,
    baseRefName: it.base,
    mergeCommit: it.mergedAs && commit(it.mergedAs),
    isDraft: Boolean(it.draft),
    mergeable: it.unchecked ? "UNKNOWN" : it.conflict ? "CONFLICTING" : "MERGEABLE",
    mergeStateStatus: it.unchecked ? "UNKNOWN" : it.behind ? "BEHIND" : it.needsApproval ? "BLOCKED" : "CLEAN",
    reviewDecision: it.needsApproval ? "REVIEW_REQUIRED" : null,
    isInMergeQueue: Boolean(it.queued),
    closingIssuesReferences: (args) => page(it.linked ?? [], args, (number) => thread(world.thread(number))),
    commits: (args) => page(it.commits.toReversed(), args, (oid) => ({ commit: commit(oid) })),
    reviewRequests: (args) => page(it.reviewers, args, (login) => ({ requestedReviewer: actor(login) })),
    latestOpinionatedReviews: (args) =>
      page(it.reviews, args, (review) => ({ author: actor(review.author), state: review.objects ? "CHANGES_REQUESTED" : "APPROVED" })),
  });
  const thread = (it) => ({
    __typename: "Issue",
    ...written(it),
    id: `T_${it.number}`,
    number: it.number,
    title: it.title,
    url: url(it),
    state: it.state.toUpperCase(),
    stateReason: it.state === "open" && it.reopened ? "REOPENED" : null,
    closedAt: it.closed,
    labels: (args) => page(it.labels, args, (name) => ({ name })),
    comments: (args) => page(it.comments, args, comment),
    ...(it.base && pullFields(it)),
  });
  const ordered = (all, args) => latest(all, args.orderBy?.field === "CREATED_AT" ? "created" : "updated");
  const numbered = (all, number) => {
    const found = all.find((it) => it.number === number);
    return found ? thread(found) : refusal("NOT_FOUND", `Could not resolve to anything with the number of ${number}.`);
  };
  const repository = (slug) => ({
    id: "R_1",
    nameWithOwner: slug,
    viewerPermission: isAdmin(slug) ? "ADMIN" : "READ",
    defaultBranchRef: { name: "main" },
    parent: slug === world.slug ? world.parent && { nameWithOwner: world.parent } : { nameWithOwner: world.slug },
    label: ({ name }) => (world.labels.includes(name) ? { id: `L_${name}` } : null),
    object: ({ oid }) => commit(oid),
    ref: ({ qualifiedName }) => {
      const name = qualifiedName.replace("refs/heads/", "");
      // `refUpdateRule` is what binds the viewer, so it is null for an admin. Only an admin sees
      // `branchProtectionRule`, and not with a fine-grained token that lacks that permission.
      const rule = world.protections.includes(name) ? { pattern: name } : null;
      const refUpdateRule = isAdmin(slug) ? null : rule;
      const branchProtectionRule = isFineGrained ? forbidden() : isAdmin(slug) ? rule : null;
      const rules = (args) => page(world.rules?.[name] ?? [], args, (type) => ({ type }));
      return world.refs("refs/heads/", slug).has(name) ? { refUpdateRule, branchProtectionRule, rules } : null;
    },
    refs: (args) => page([...world.refs(args.refPrefix)], args, ([name, oid]) => ({ name, target: { __typename: "Tag", oid: "0".repeat(40), target: commit(oid) } })),
    releases: (args) => page(world.releases, args, (it) => ({ tagName: it.tag_name, isDraft: Boolean(it.draft) })),
    issues: (args) => page(ordered(world.issues.filter((it) => (args.filterBy?.createdBy ?? it.author) === it.author), args), args, thread),
    pullRequests: (args) => {
      const fits = (it) =>
        slug === world.slug &&
        (args.headRefName ?? it.branch) === it.branch &&
        (args.baseRefName ?? it.base) === it.base &&
        (args.states?.includes(it.state.toUpperCase()) ?? true);
      return page(ordered(world.pulls.filter(fits), args), args, thread);
    },
    pullRequest: ({ number }) => numbered(world.pulls, number),
    issueOrPullRequest: ({ number }) => numbered(world.threads, number),
  });

  function search(args) {
    if (world.searchesLeft-- <= 0) return refusal("RATE_LIMITED", "API rate limit exceeded");
    const words = args.query.match(/"[^"]*"|\S+/g);
    const qualifiers = words.filter((word) => /^\w+:/.test(word));
    const terms = words.filter((word) => !qualifiers.includes(word) && word !== "OR");
    if (terms.length > 6 || terms.join(" ").length > 256) throw new Error(`the search is too long: ${args.query}`);
    const has = (text) => terms.some((term) => wordsOf(text).includes(wordsOf(term)));
    const tests = { "is:pr": (it) => it.base, "is:issue": (it) => !it.base, "is:open": (it) => it.state === "open", "author:@me": (it) => it.author === user };
    const fits = (it) =>
      qualifiers.every((qualifier) => tests[qualifier]?.(it) ?? !(qualifier in tests)) &&
      (!terms.length || has(it.title) || has(it.body) || it.comments.some((comment) => has(comment.body)));
    // With an app's token or a fine-grained one, a search of both issues and pull requests finds nothing.
    const isAllowed = !/^(ghu|github_pat)_/.test(token) || qualifiers.some((it) => it === "is:pr" || it === "is:issue");
    // Search does not follow a rename (cli/cli 4795).
    const isIndexed = isAllowed && !world.searchLags && qualifiers.includes(`repo:${world.slug}`);
    return page(isIndexed ? world.threads.filter(fits) : [], args, thread);
  }

  const byId = (id) => (id.startsWith("IC_") ? world.comments.find((it) => `IC_${it.id}` === id) : world.thread(id.slice(2)));
  const names = (ids) => ids.map((id) => id.slice(2));
  const mutations = {
    closeIssue: (input) => world.edit(byId(input.issueId), { state: "closed" }),
    reopenIssue: (input) => world.edit(byId(input.issueId), { state: "open" }),
    addLabelsToLabelable: (input) => byId(input.labelableId).labels.push(...names(input.labelIds)),
    removeLabelsFromLabelable: ({ labelableId, labelIds }) =>
      world.edit(byId(labelableId), { labels: byId(labelableId).labels.filter((name) => !names(labelIds).includes(name)) }),
    addComment: (input) => world.comment(byId(input.subjectId), user, input.body),
    deleteIssueComment: (input) => world.uncomment(byId(input.id).id),
    updateIssueComment: ({ id, body }) => world.edit(byId(id), { body }),
    updateIssue: ({ id, body }) => world.edit(byId(id), { body }),
    updatePullRequest: ({ pullRequestId, body }) => world.edit(byId(pullRequestId), { body }),
    createIssue: ({ title, body, labelIds }) => world.open(user, { title, body, labels: names(labelIds) }),
  };
  const mine = (all) => latest(all.filter((it) => it.author === user));
  return {
    ...Object.fromEntries(Object.entries(mutations).map(([name, mutate]) => [name, ({ input }) => (mutate(input), {})])),
    search,
    viewer: {
      login: user,
      pullRequests: (args) => page(mine(world.pulls), args, thread),
      issueComments: (args) => page(mine(world.comments), args, comment),
    },
    repository: ({ owner, name }) =>
      world.resolve(`${owner}/${name}`)
        ? repository(world.resolve(`${owner}/${name}`))
        : refusal("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`),
  };
}

// Runs a query. An error that no resolver meant to give is a fault of the query or of the mock.
export async function execute(schema, world, rootValue, { query, variables }) {
  const fieldResolver = (source, args, _, { fieldName }) => {
    if (world.brokenFields.includes(fieldName)) throw forbidden();
    return typeof source[fieldName] === "function" ? source[fieldName](args) : source[fieldName];
  };
  const { data, errors } = await graphql({ schema, source: query, variableValues: variables, rootValue, fieldResolver });
  const fault = errors?.find((error) => !error.extensions.type);
  if (fault) throw fault;
  return { body: { data, errors: errors?.map(({ message, path, extensions }) => ({ type: extensions.type, path, message })) } };
}

// A query that takes over ten seconds is ended. The reply may have any of these shapes.
const OVERLOADS = {
  502: { status: 502, raw: "<html>Bad gateway</html>" },
  504: { status: 504, body: { message: "We couldn't respond to your request in time." } },
  timeout: { body: { data: null, errors: [{ message: "Something went wrong while executing your query. This may be the result of a timeout, or it could be a GitHub bug." }] } },
  resources: { body: { data: null, errors: [{ type: "RESOURCE_LIMITS_EXCEEDED", path: ["q0"], message: "Resource limits for this query exceeded." }] } },
};

export function github(world, { method, url, body, user, token }) {
  if (method === "GET" && /^\/api\/v3\/repos\/.+\/branches$/.test(url.pathname) && url.searchParams.get("protected") === "true") {
    return { body: world.protections.map((name) => ({ name, protected: true })) };
  }
  if (`${method} ${url.pathname}` !== "POST /api/graphql") throw new Error(`no such endpoint: ${url.pathname}`);
  const lookUps = parse(body.query).definitions[0].selectionSet.selections.length;
  if (lookUps > (world.mostLookUps ?? 25)) return OVERLOADS[world.overload ?? 502];
  // Brings open pull requests up to date with their branches.
  world.pulls;
  // An app's token stands here for any that lacks the scope read:org as well.
  const isApp = token.startsWith("ghu_");
  if (isApp && body.query.includes("on Team")) {
    return { body: { errors: [{ type: "INSUFFICIENT_SCOPES", message: "The 'slug' field requires the scope read:org." }] } };
  }
  return execute(schema, world, resolvers(world, user, token), body);
}
