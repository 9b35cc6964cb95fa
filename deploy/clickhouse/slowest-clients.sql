-- The clients that wait longest, across all brokers. Long polls wait on purpose, and are left out.
SELECT
    client_ip,
    request_name,
    count() AS requests,
    quantileExact(0.5)(latency_ms) AS p50_ms,
    quantileExact(0.99)(latency_ms) AS p99_ms,
    max(latency_ms) AS max_ms,
    argMax(server, latency_ms) AS slowest_server,
    arraySort(groupUniqArray(host)) AS hosts
FROM rmqsniff
WHERE latency_ms IS NOT NULL AND NOT poll
GROUP BY client_ip, request_name
ORDER BY p99_ms DESC
LIMIT 20;
