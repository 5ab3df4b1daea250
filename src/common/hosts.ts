/** Without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

export const isLoopback = (host: string): boolean =>
  /^(localhost|::1|(::ffff:)?127(\.\d+){3}|::ffff:7f[\da-f]{2}:[\da-f]+)$/i.test(host);
