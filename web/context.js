// What every view knows while it renders: who is looking, at which project, and the server's words for doubts.
import { pageUrl } from './router.js';

export const context = {
  /** @type {Api.Session | null} */
  session: null,
  /** @type {Api.Project | null} */
  project: null,
  /** @type {Api.Doubts} */
  doubts: { doubts: [], few_rounds_below: 0 },
};

export const isAdmin = () => context.project?.access === 'admin';
export const canWrite = () => isAdmin() || context.project?.access === 'write';

/** A branch as URLs hold it: the default one is left out. @param {string | null | undefined} branch */
export const branchParam = (branch) => (branch === context.project?.default_branch ? null : branch);

/** @param {number} id @param {string | null} [branch] @param {number} [point] the result to select */
export const seriesUrl = (id, branch, point) => pageUrl(`series/${id}`, { branch: branchParam(branch), point });
