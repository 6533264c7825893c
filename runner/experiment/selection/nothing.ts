import { error, InputError } from '../../common/diagnostic.ts';

/** `failed` or `affected` left no scenario to run. That is an answer, so the CLI exits with 0. */
export class NothingToRun extends InputError {
  readonly reason: string;

  constructor(reason: string) {
    super(error('nothing-to-run', reason));
    this.reason = reason;
  }
}
