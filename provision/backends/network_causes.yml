# Why a download fails, by error code. The first `pattern` that matches the words of uv or rattler wins.
hash-mismatch:
  pattern: (hash|checksum|md5|sha256) mismatch
  reason: a file does not have the hash that the lock records
  fix: "Nothing from it was installed. Run the command again. If it still fails, the server's copy has changed:"
  relock: true
certificate-not-trusted:
  pattern: invalid peer certificate|certificate.verify.failed|SSL certificate
  reason: the server's certificate is not trusted
  fix: Set SSL_CERT_FILE to your site's CA bundle, then run the command again.
access-denied:
  pattern: \((401|403) |\b(401 Unauthorized|403 Forbidden)
  reason: the server refused access
  fix: Put your credentials for that server in ~/.netrc, then run the command again.
not-on-server:
  pattern: \(404 |\b404 Not Found|could not find subdir
  reason: it was not found on the server
  fix: "Check the channel or mirror address. If a locked file was removed:"
  relock: true
not-cached:
  pattern: network (connectivity )?(is|was) disabled|no (usable )?(repodata )?cache
  reason: it is not in the cache
  fix: Run the command once without --offline.
download-interrupted:
  pattern: end of file|unexpected ?EOF|error (decoding|reading) .*body
  reason: the download was interrupted
  fix: Run the command again. Finished downloads are kept.
server-unreachable:
  pattern: dns error|failed to lookup|connect(ion)? (error|refused|reset)|\(Connect\)|timed out|network timeout|error sending request|network is unreachable|\b(429|5\d\d) [A-Z]
  reason: the server cannot be reached
  fix: >-
    Check the network. Behind a proxy, set HTTPS_PROXY. With a mirror, set channel_alias in ~/.condarc and
    index-url in pip.conf.
  # For a server that answers with 429 or 5xx.
  busy_reason: the server is busy or failing
  busy_fix: Run the command again later. Finished downloads are kept.
download-corrupt:
  pattern: failed to (extract|unpack)|invalid (zip|data|archive)|zip file|bad (crc|compressed|uncompressed)|crc32|decompress|bzip2|zstd|deflate|unexpected (zip )?header|central directory
  reason: the server sent a damaged file, or something else in its place
  fix: Run the command again. If it still fails, open that address in a browser. A proxy may be sending its login page.
