/** Astro's page renderer makes these in place of plain responses, whose streams cost more than a small page does. */
export class PageResponse extends Response {
  readonly page?: Uint8Array<ArrayBuffer>;

  constructor(body: Uint8Array<ArrayBuffer> | ReadableStream, init?: ResponseInit) {
    // Astro takes an error with no body for a request to render its error page.
    const page = body instanceof Uint8Array && init?.status === 200 ? body : undefined;
    super(page ? null : body, init);
    this.page = page;
  }
}
