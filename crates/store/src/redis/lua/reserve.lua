-- Comes before a script that a full Redis has refused, and lets it through while the reserve lasts.
do
  local RESERVE = 16 * 1024 * 1024
  local info = redis.pcall('INFO', 'memory')
  local function field(name) return type(info) == 'string' and tonumber(info:match('\n' .. name .. ':(%d+)')) end
  local used, most = field('used_memory'), field('maxmemory')
  if not (used and most) or used > most + RESERVE then
    return redis.error_reply('OOM Redis is full, and has no reserve left')
  end
end
