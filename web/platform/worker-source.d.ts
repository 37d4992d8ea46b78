/** The worker's whole script, for where its file is out of reach. The build puts it in. */
declare const WORKER_SOURCE: string;
