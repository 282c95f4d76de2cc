-- The way to the world. Writes of plain numbers wait in a log, which is applied before the world is asked anything.

local engine = ...
local spend, log = engine.meter.spend, engine.log

local REFUSAL_WORK = 20_000
local ENTRY_BYTES = 16
local LOG_BYTES = buffer.len(log)

-- `host` holds the world's functions, and only while handlers run.
local link = { host = nil }
local logged = 0

local function flush()
	if logged > 0 then
		local bytes = logged
		logged = 0
		link.host.flush(bytes)
	end
end
link.flush = flush

function link.log(slot, code, number)
	if logged == LOG_BYTES then
		flush()
	end
	local at = logged
	buffer.writei32(log, at, slot)
	buffer.writei32(log, at + 4, code)
	buffer.writef64(log, at + 8, number)
	logged = at + ENTRY_BYTES
end

-- The world answers with its work and its results, or with a refusal.
local function answer(work, ...)
	if type(work) == "string" then
		spend(math.min(REFUSAL_WORK, engine.meter.gauge[1]))
		error(work, 0)
	end
	spend(work)
	return ...
end

function link.ask(question, ...)
	if link.host == nil then
		error("the world cannot be used while a script loads; move this into a handler", 0)
	end
	flush()
	return answer(link.host[question](...))
end

return link
