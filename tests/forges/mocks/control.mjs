// How the tests arrange a mock forge. The routes under /repos follow Gitea's API.
import { renameSync, symlinkSync } from "node:fs";

import { route } from "./world.mjs";

export function control(world, call) {
  const { body, user } = call;
  const repo = "/repos/[^/]+/[^/]+";
  const shown = (thread) => ({ ...thread, labels: thread.labels.map((name) => ({ name })) });
  const pull = (number) => world.pulls.find((pull) => pull.number == number);
  const routes = {
    "GET /mock": () => ({ log: world.log, roundTrips: world.roundTrips, complaints: world.complaints }),
    "PATCH /mock": () => void Object.assign(world, body),
    "POST /mock/threads": () => body.forEach((fields) => world.open(user, { reviewers: [], reviews: [], ...fields })),

    "POST /mock/rename": () => {
      renameSync(`${world.folder}/${world.slug}.git`, `${world.folder}/${body.slug}.git`);
      symlinkSync(`${world.folder}/${body.slug}.git`, `${world.folder}/${world.slug}.git`);
      world.formerSlugs.push(world.slug);
      world.repositories[0] = body.slug;
    },

    "POST /user/repos": () => {
      const slug = `${user}/${body.name}`;
      world.git(slug, "init", "-q", "--bare", `${world.folder}/${slug}.git`);
      world.repositories.push(slug);
    },
    "POST /repos/([^/]+/([^/]+))/forks": (slug, name) => {
      world.git(slug, "clone", "-q", "--bare", `${world.folder}/${slug}.git`, `${world.folder}/${user}/${name}.git`);
      world.repositories.push(`${user}/${name}`);
    },
    [`PUT ${repo}/collaborators/.+`]: () => {},
    [`POST ${repo}/labels`]: () => void world.labels.push(body.name),
    [`POST ${repo}/branch_protections`]: () => void world.protections.push(body.rule_name),
    [`POST ${repo}/statuses/(.+)`]: (sha) => void world.statuses.push({ sha, ...body }),
    [`POST ${repo}/releases`]: () => void world.releases.unshift(body),

    [`GET ${repo}/issues`]: () => world.issues.toReversed().map(shown),
    [`POST ${repo}/issues`]: () => world.open(user, body),
    [`GET ${repo}/issues/(\\d+)`]: (number) => shown(world.thread(number)),
    [`PATCH ${repo}/(?:issues|pulls)/(\\d+)`]: (number) => world.edit(world.thread(number), body),
    [`POST ${repo}/issues/(\\d+)/labels`]: (number) => world.thread(number).labels.push(...body.labels),
    [`GET ${repo}/issues/(\\d+)/comments`]: (number) => world.thread(number).comments,
    [`POST ${repo}/issues/(\\d+)/comments`]: (number) => world.comment(world.thread(number), user, body.body),

    [`POST ${repo}/pulls`]: () => {
      const [branch, owner] = body.head.split(":").reverse();
      const from = world.repositories.find((slug) => slug.startsWith(`${owner}/`)) ?? world.slug;
      const draft = body.title.startsWith("WIP:");
      return pull(world.open(user, { ...body, branch, from, draft, reviewers: [], reviews: [] }).number);
    },
    [`GET ${repo}/pulls/(\\d+)`]: (number) => ({ head: { sha: pull(number).sha }, mergeable: true, merge_commit_sha: pull(number).mergedAs }),
    [`POST ${repo}/pulls/(\\d+)/requested_reviewers`]: (number) => pull(number).reviewers.push(...body.reviewers),
    [`POST ${repo}/pulls/(\\d+)/reviews`]: (number) => {
      pull(number).reviewers = pull(number).reviewers.filter((reviewer) => reviewer !== user);
      pull(number).reviews.push({ author: user, objects: body.event === "REQUEST_CHANGES" });
    },
    [`POST ${repo}/pulls/(\\d+)/merge`]: (number) => {
      const git = (...args) => world.git(world.slug, ...args);
      const { base, sha, title, branch, from } = pull(number);
      const mergedAs = git("commit-tree", git("merge-tree", "--write-tree", base, sha), "-p", base, "-m", `${title} (#${number})`);
      git("update-ref", `refs/heads/${base}`, mergedAs);
      if (body.delete_branch_after_merge) world.git(from, "update-ref", "-d", `refs/heads/${branch}`);
      world.edit(pull(number), { state: "merged", mergedAs });
    },
  };
  return { body: route(routes, call, "/control") ?? {} };
}
