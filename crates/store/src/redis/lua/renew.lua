-- For actors of one partition. After the first two keys come each one's head and effects.
-- Answers false for a lost lease, and otherwise whether an input waits.
local length, answers = take(), {}
for i = 3, #KEYS, 2 do
  local head = load(KEYS[i], take(), '')
  local stands, has_input = head.token == take(), head.mail > head.consumed
  if stands then
    extend(head, length)
    save(head, has_input or redis.call('EXISTS', KEYS[i + 1]) == 1)
  end
  answers[#answers + 1] = stands and (has_input and 1 or 0)
end
return answers
