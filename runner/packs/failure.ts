/** Why one pack cannot be synced. The message is stored and published, so it names no host and no path of the machine. */
export class PackFailure extends Error {
  readonly code: string;
  readonly next: string;
  /** Another program's own words, for the terminal alone. */
  readonly detail?: string;

  constructor(code: string, message: string, next: string, detail?: string) {
    super(message);
    this.code = code;
    this.next = next;
    this.detail = detail && hideCredentials(detail);
  }
}

export function refuseExcess(what: string): PackFailure {
  return new PackFailure('pack-too-large', `It has more than ${what}.`, 'Its author must make it smaller.');
}

/** Without the user, password and query of each URL in it. */
export function hideCredentials(text: string): string {
  return text.replace(/(:\/\/)[^\s/]*@/g, '$1').replace(/(:\/\/[^\s?]*)\?[^\s'"#]*/g, '$1');
}
