// Commits' subjects and addresses. The subjects of those that are drawn are fetched together, after the page.
import { apiUrl, request } from '../api.js';
import { context } from '../context.js';
import { fill, h } from '../dom.js';
import { pageUrl } from '../router.js';

const COMMITS_AT_ONCE = 25; // keeps the address within what proxies take

/** Subjects by commit, of the project and reader that `knownFor` names. @type {Map<string, string | null>} */
const known = new Map();
let knownFor = '';
let knownAt = 0;
/** What waits for each commit's subject. @type {Map<string, ((subject: string) => void)[]>} */
let waiting = new Map();

async function fetchWaiting() {
  const [asked, askedFor] = [waiting, knownFor];
  waiting = new Map();
  const commits = [...asked.keys()];
  for (let at = 0; at < commits.length; at += COMMITS_AT_ONCE) {
    // If this fails, the hashes stand alone until the next draw.
    const reply = await request(apiUrl('commits', { commit: commits.slice(at, at + COMMITS_AT_ONCE) })).catch(
      () => null,
    );
    if (!reply || askedFor !== knownFor) return;
    for (const { commit, subject } of reply.commits) {
      known.set(commit, subject);
      if (subject) asked.get(commit)?.forEach((show) => show(subject));
    }
  }
}

/** Shows a commit's subject, at once if it is known. @param {string} commit @param {(subject: string) => void} show */
function withSubject(commit, show) {
  const { project } = context;
  const reader = project?.shows_subjects ? project.name : '';
  if (reader !== knownFor) known.clear();
  else if (project?.revision !== knownAt) known.forEach((subject, each) => subject ?? known.delete(each));
  [knownFor, knownAt] = [reader, project?.revision ?? 0];
  const subject = known.get(commit);
  if (subject) show(subject);
  if (!reader || known.has(commit)) return;
  if (!waiting.size) queueMicrotask(fetchWaiting);
  waiting.set(commit, [...(waiting.get(commit) ?? []), show]);
}

/** An element that comes to hold a commit's subject, and is empty without one. @param {string} commit */
export function subjectOf(commit) {
  const element = h('span.subject');
  withSubject(commit, (subject) => {
    fill(element, subject);
    element.title = subject;
  });
  return element;
}

/** @param {string} commit */
export const commitUrl = (commit) => pageUrl('commit', { hash: commit });

/** @param {string | number} number */
export const pullRequestUrl = (number) => pageUrl('pull', { number });

/** A page of the project's repository, if it has a link. @param {string} page @param {string[]} commits one, or a range
 */
export function repositoryUrl(page, ...commits) {
  const repository = context.project?.repository_url?.replace(/(\.git)?\/*$/, '');
  return repository && `${repository}/${page}/${commits.map(encodeURIComponent).join('...')}`;
}
