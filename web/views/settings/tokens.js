// Settings: the project's tokens.
import { getList } from '../../api.js';
import { tokenCards } from '../../ui/tokens.js';

/** @type {import('../settings.js').Section<Api.Token[]>} */
export const tokensSection = {
  label: 'Tokens',
  adminOnly: true,
  load: () => getList('tokens', 'tokens'),
  render: (tokens) =>
    tokenCards('tokens', 'Each opens this project only. A job that posts needs to write; the gate only reads.', tokens),
};
