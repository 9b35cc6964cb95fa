-- Every frame on any host that carries one message. The parameter is a key, an id or a trace id.
SELECT
    time,
    host,
    frame,
    request_name,
    type,
    src,
    dst,
    `group`,
    message.topic AS message_topic,
    message.id AS id,
    message.queue_offset AS queue_offset,
    message.reconsume_times AS reconsume_times
FROM rmqsniff
ARRAY JOIN messages AS message
WHERE has(message.keys, {key:String}) OR {key:String} IN (message.id, message.sent_id, message.offset_id, message.trace_id)
ORDER BY time, host, frame;
