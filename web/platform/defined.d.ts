// What the build puts in.

/** The worker's whole script, for where its file is out of reach. */
declare const WORKER_SOURCE: string;
declare const PACKAGE_VERSION: string;
