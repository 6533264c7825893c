export interface SearchDocument {
  /** Shown beside the title: "Run", "Scenario". */
  kind: string;
  title: string;
  /** Shown under the title, and searched. */
  detail: string;
  /** Searched, and not shown. */
  keywords?: string;
  route: string;
}
