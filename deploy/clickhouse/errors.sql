-- What is refused, where, and since when.
SELECT
    request_name,
    name AS result,
    topic,
    count() AS responses,
    min(time) AS first,
    max(time) AS last,
    arraySort(groupUniqArray(host)) AS hosts,
    argMax(remark, time) AS last_remark
FROM rmqsniff
WHERE status = 'error'
GROUP BY request_name, result, topic
ORDER BY responses DESC
LIMIT 20;
