// What every page loads. All of it is an extra: the evidence reads without.
import './copy-text.ts';
import './diff-view.ts';
import './filter-table.ts';
import './refresh.ts';
import './reveal.ts';
import './shortcuts.ts';
import './site-search.ts';
