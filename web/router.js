// The URL is the dashboard's only state. This reads it, changes it, and says when the page must be drawn again.

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query */

const root = new URL(document.baseURI);
const SCROLL_REST_MS = 200;

/** @type {(scrollTo?: number) => Promise<void>} */
let draw = async () => {};

/** The server's address with no trailing slash, as `--server` takes it. */
export const serverUrl = root.href.replace(/\/$/, '');

/** The page's path below the server's root: "projects/demo/runs". */
export const pagePath = () => location.pathname.slice(root.pathname.length).replace(/\/$/, '');

export const projectName = () => /^projects\/([\w.-]+)/.exec(pagePath())?.[1] ?? '';

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name);

/** @param {string} name */
export const paramList = (name) => new URLSearchParams(location.search).getAll(name);

/** "?a=1", or "" for no values. Null, false and "" remove a name. @param {Query} query @param {string} [start] */
export function queryText(query, start = '') {
  const params = new URLSearchParams(start);
  for (const [name, value] of Object.entries(query)) {
    params.delete(name);
    if (value == null || value === false || value === '') continue;
    for (const each of Array.isArray(value) ? value : [value]) params.append(name, String(each));
  }
  return String(params) && `?${params}`;
}

/** The address of one of this project's pages. @param {string} path @param {Query} [query] */
export const pageUrl = (path, query = {}) => `projects/${projectName()}${path && '/'}${path}${queryText(query)}`;

/** This page's address, with some of its state changed. @param {Query} changes */
export const urlWith = (changes) => location.pathname + queryText(changes, location.search);

/** The sign-in page, which then leads back here. */
export const signInUrl = () => `signin${queryText({ next: pagePath() + location.search })}`;

const rememberScroll = () => history.replaceState({ scroll: scrollY }, '');

/** @param {string} url @param {{replace?: boolean}} [options] */
export function navigate(url, { replace = false } = {}) {
  const path = location.pathname;
  rememberScroll();
  history[replace ? 'replaceState' : 'pushState'](null, '', url);
  return draw(path === location.pathname ? undefined : 0);
}

/** Changes state as a step that the back button undoes, and draws the page again. @param {Query} changes */
export const setState = (changes) => navigate(urlWith(changes));

/** Records state that the caller shows by itself, such as what is being typed. @param {Query} changes */
export const noteState = (changes) => history.replaceState(history.state, '', urlWith(changes));

/** A list in the URL, with `item` put in or taken out. @param {string} name @param {string} item @param {boolean} on */
export const listWith = (name, item, on) => ({
  [name]: paramList(name)
    .filter((each) => each !== item)
    .concat(on ? [item] : []),
});

export const redraw = () => draw();

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || link.target) return;
  if (link.hasAttribute('download') || !link.href.startsWith(root.href)) return;
  event.preventDefault();
  navigate(link.href);
}

/** @param {typeof draw} drawPage called now and whenever the URL changes */
export function startRouter(drawPage) {
  draw = drawPage;
  history.scrollRestoration = 'manual';
  let resting = 0;
  addEventListener('scroll', () => {
    clearTimeout(resting);
    resting = setTimeout(rememberScroll, SCROLL_REST_MS);
  });
  const restore = () => draw(history.state?.scroll ?? 0);
  addEventListener('click', followLink);
  addEventListener('popstate', restore);
  return restore();
}
