import MiniSearch from 'minisearch';
import { href } from '../data/links.ts';
import type { SearchDocument } from '../data/search-document.ts';
import { fetchOk } from './dom.ts';

/** Loaded when search first opens. An empty query lists every document. */
export async function loadIndex(): Promise<(query: string) => SearchDocument[]> {
  const documents: SearchDocument[] = await (await fetchOk(href('search.json'))).json();
  const index = new MiniSearch({
    fields: ['title', 'kind', 'detail', 'keywords'],
    tokenize: (text) => text.split(/[^\p{L}\p{N}]+/u),
    searchOptions: {
      boost: { title: 3 },
      combineWith: 'AND',
      prefix: true,
      // An id or a commit that is nearly right is another one.
      fuzzy: (term) => term.length > 4 && !/\d/.test(term) && 0.2,
    },
  });
  index.addAll(documents.map((document, id) => ({ ...document, id })));
  return (query) => (query === '' ? documents : index.search(query).flatMap(({ id }) => documents[id] ?? []));
}
