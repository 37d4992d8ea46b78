// A file on a server: ranges, and resuming after a cut. Bytes of two versions of a file are never joined.
import { HIDES_HEADERS } from '#files';

import { refuse } from '../format.js';
import { discard, isEncoded, lengthOf, MAX_RETRIES, refuseStatus, type Endpoint } from './endpoint.js';
import { Chunks } from './local.js';
import { describeCut, Restart, type Origin } from './origin.js';
import { agree, strongValidator } from './validators.js';

/** The first request of a partial load, which usually holds the whole index. */
const PROBE_BYTES = 2 ** 16;
/** A whole file that needs random access is held in memory up to this size, and read by ranges past it. */
const MAX_HELD_BYTES = 2 ** 29;
/** The same, for a reader that prefers more requests to memory. */
const MAX_FRUGAL_BYTES = 2 ** 22;
const REFUSALS_OF_RANGES = [400, 405, 412, 416, 501];

const rangeHeader = (offset: number, end: number): Record<string, string> => ({
  range: `bytes=${String(offset)}-${end === Infinity ? '' : String(end - 1)}`,
});

export class HttpOrigin implements Origin {
  size: number | undefined;
  canSeek = false;
  readonly isLocal = false;
  /** Those of the first response, which the later ones must agree with. */
  readonly headers: Headers;
  readonly #endpoint: Endpoint;
  readonly #isCrossOrigin: boolean;
  /** Another origin hides Content-Encoding, and ranges of a compressed file cannot be decoded. */
  readonly #hidesEncoding: boolean;
  /** What shows that a later response is of the same version, if the server gave such a thing. */
  readonly #validator: string | undefined;
  readonly #offersRanges: boolean = false;
  #hasChecksums = false;
  #hasTakenRange = false;
  /** Firefox ends a compressed response that was cut as if it were whole. */
  #mayHideCut = false;
  #body: Chunks | undefined;
  /** The part of the file that the body has yet to give. */
  #position = 0;
  #end = Infinity;
  #isRange = false;
  #lastCut: string | undefined;

  /** Makes the first request: for all of the file, or for its start. */
  static async open(endpoint: Endpoint, isWhole: boolean): Promise<HttpOrigin> {
    if (!isWhole && endpoint.usesRanges) {
      const range = rangeHeader(0, PROBE_BYTES);
      // A browser that is refused the Range header sees only a failed request.
      const answer = await endpoint.request(range, HIDES_HEADERS ? {} : range);
      if (!REFUSALS_OF_RANGES.includes(answer.status)) return new HttpOrigin(endpoint, answer, PROBE_BYTES);
      discard(answer);
    }
    return new HttpOrigin(endpoint, await endpoint.request({}));
  }

  /** `probeEnd` is the end of the range that `response` answers, if one was asked for. */
  constructor(endpoint: Endpoint, response: Response, probeEnd?: number) {
    if (!response.ok) refuseStatus(response);
    this.#endpoint = endpoint;
    this.headers = response.headers;
    this.#isCrossOrigin = response.type === 'cors';
    this.#hidesEncoding = HIDES_HEADERS && this.#isCrossOrigin;
    this.#validator = strongValidator(response.headers);
    if (probeEnd !== undefined && response.status === 206) {
      this.canSeek = true;
      this.#takeRange(response, 0, probeEnd);
    } else {
      this.size = lengthOf(response);
      this.#offersRanges =
        endpoint.usesRanges && probeEnd === undefined && response.headers.get('accept-ranges') === 'bytes';
      this.#seekPast(MAX_HELD_BYTES);
      this.#takeBody(response, 0, this.size ?? Infinity, false);
    }
  }

  async next(offset: number, end: number): Promise<Uint8Array | undefined> {
    if (offset !== this.#position) this.close();
    for (let cuts = 0; offset < (this.size ?? Infinity);) {
      if (!this.#body) await this.#requestRange(offset, this.canSeek ? end : Infinity, cuts > 0);
      const outcome = await this.#readBody();
      if (typeof outcome === 'object') return outcome;
      if (outcome === undefined) continue;
      const message = `the download was ${describeCut(offset, this.size)} (${outcome})`;
      if (cuts === MAX_RETRIES || !this.#endpoint.isPlain) refuse('HTTP', message);
      await this.#endpoint.backOff(cuts++ - 1);
      // A range that fails before its first byte may be one that cannot be decoded.
      if (this.#hidesEncoding && this.#isRange && cuts > 1 && this.#endpoint.silences === 0)
        this.#abandonRanges(message);
      if (!this.#canResume) throw new Restart('HTTP', message);
      this.#lastCut = message;
    }
    return undefined;
  }

  preferSeeking(): void {
    this.#seekPast(MAX_FRUGAL_BYTES);
  }

  relyOnChecksums(): void {
    this.#hasChecksums = true;
  }

  /** What looks like damage may come from the ranges or from a cut, and one plain download will tell. */
  reject(): boolean {
    const doubtsRanges = this.#hasTakenRange && (!this.#validator || this.#hidesEncoding);
    const doubtsEnd = this.#mayHideCut && this.#endpoint.isPlain && !this.#endpoint.needsFresh;
    if (!doubtsRanges && !doubtsEnd) return false;
    this.#endpoint.giveUpRanges();
    this.#endpoint.needsFresh = true;
    return true;
  }

  close(): void {
    this.#body?.cancel();
    this.#body = undefined;
  }

  #seekPast(bytes: number): void {
    this.canSeek ||= this.#offersRanges && this.#validator !== undefined && (this.size ?? 0) > bytes;
  }

  get #canResume(): boolean {
    return this.#endpoint.usesRanges && !isEncoded(this.headers) && this.#validator !== undefined;
  }

  /** A chunk; or undefined where the body ended as it should; or the reason why it did not. */
  async #readBody(): Promise<Uint8Array | string | undefined> {
    if (!this.#body) return undefined;
    let chunk;
    try {
      chunk = await this.#body.next();
    } catch (error) {
      this.close();
      return this.#endpoint.noteFailure(error);
    }
    if (chunk) {
      this.#position += chunk.length;
      // Bytes that a restart would fetch again are no advance.
      if (this.#canResume) this.#endpoint.silences = 0;
      // Another origin's Content-Encoding is hidden, and shows only as more bytes than were asked for.
      if (this.#isRange && this.#position > this.#end) this.#abandonRanges('the server sent more than the range');
      if (this.#position === this.#end) {
        this.#body.drain();
        this.#body = undefined;
      }
      return chunk;
    }
    this.#body = undefined;
    if (this.#end === Infinity) {
      this.size = this.#position;
      const mayBeEncoded = this.#hidesEncoding || (HIDES_HEADERS && isEncoded(this.headers));
      this.#mayHideCut = mayBeEncoded && this.headers.get('content-length') !== String(this.size);
    }
    return this.#end === Infinity || this.#position >= this.#end ? undefined : 'the response ended early';
  }

  async #requestRange(offset: number, end: number, isResuming: boolean): Promise<void> {
    if (!this.#validator && !this.#hasChecksums) this.#abandonRanges('the server names no version of the file');
    const wantedEnd = end >= (this.size ?? Infinity) ? Infinity : end;
    const range = rangeHeader(offset, wantedEnd);
    const guard = isResuming ? this.#validator : undefined;
    const guarded = guard === undefined ? range : { ...range, 'if-range': guard };
    // Another origin may not allow If-Range. The comparison below is as strict, only later.
    const response = await this.#endpoint
      .request(guarded, this.#isCrossOrigin ? range : guarded, this.#lastCut)
      .catch((error: unknown) => {
        // A browser shows a range that it cannot decode as a failed request.
        if (this.#hidesEncoding && this.#endpoint.silences === 0) this.#abandonRanges('the request for a range failed');
        throw error;
      });
    if (response.status === 416 && this.size === undefined) {
      discard(response);
      if (!this.canSeek) this.#abandonRanges('the server has no more of the file');
      this.size = offset;
      return;
    }
    if (!response.ok && !REFUSALS_OF_RANGES.includes(response.status)) refuseStatus(response);
    const isSameVersion = agree(this.headers, response.headers);
    if (response.status !== 206 || !isSameVersion) {
      discard(response);
      if (isSameVersion || !response.ok) this.#abandonRanges('the server stopped answering ranges');
      this.#restart('the file changed while it was read');
    }
    this.#takeRange(response, offset, wantedEnd);
  }

  #takeRange(response: Response, offset: number, wantedEnd: number): void {
    const { headers } = response;
    const [, first = offset, last, total] =
      /^bytes (\d+)-(\d+)\/(\d+)?/i.exec(headers.get('content-range') ?? '') ?? [];
    // Where Content-Range is hidden, a short answer marks the end of the file.
    const end = last === undefined ? offset + Number(headers.get('content-length') ?? NaN) : Number(last) + 1;
    const size = total === undefined ? (last === undefined && end < wantedEnd ? end : this.size) : Number(total);
    this.#takeBody(response, offset, end, true);
    this.#hasTakenRange = true;
    if (Number(first) !== offset || !(end > offset) || isEncoded(headers))
      this.#abandonRanges('the server sent a wrong range');
    if (size !== (this.size ?? size)) this.#restart('the file changed while it was read');
    this.size = size;
  }

  #takeBody(response: Response, offset: number, end: number, isRange: boolean): void {
    this.#body = new Chunks(response.body ?? new Blob().stream(), this.#endpoint);
    [this.#position, this.#end, this.#isRange] = [offset, end, isRange];
  }

  #abandonRanges(reason: string): never {
    this.#endpoint.giveUpRanges();
    return this.#restart(reason);
  }

  #restart(reason: string): never {
    this.close();
    this.#endpoint.needsFresh = true;
    throw new Restart('HTTP', this.#lastCut === undefined ? reason : `${this.#lastCut}, and then ${reason}`);
  }
}
