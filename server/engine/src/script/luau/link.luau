-- The way to the world. Writes of plain numbers wait in a log, which is applied before the world is asked anything.

local engine = ...
local gauge, spend, log = engine.meter.gauge, engine.meter.spend, engine.log

local REFUSAL_WORK = 20_000
local ENTRY_BYTES = 24
local LOG_BYTES = buffer.len(log)
local VELOCITY = engine.velocity_code

-- The fields that are kept of the object whose handler is running.
local own = { x = 0, y = 0, vx = 0, vy = 0, data = nil }
-- Its state, which `objects` completes.
local me = { __index = own, slot = 0 }
-- `host` holds the world's functions, and only while handlers run.
local link = { host = nil, own = own, me = me }

local function send()
	local bytes = gauge[7]
	gauge[7] = 0
	link.host.flush(bytes)
end

function link.log(slot, code, number)
	if gauge[7] == LOG_BYTES then
		send()
	end
	local at = gauge[7]
	buffer.writei32(log, at, slot)
	buffer.writei32(log, at + 4, code)
	buffer.writef64(log, at + 8, number)
	gauge[7] = at + ENTRY_BYTES
end

local function log_velocity(slot)
	if gauge[7] == LOG_BYTES then
		send()
	end
	local at = gauge[7]
	buffer.writei32(log, at, slot)
	buffer.writei32(log, at + 4, VELOCITY)
	buffer.writef64(log, at + 8, own.vx)
	buffer.writef64(log, at + 16, own.vy)
	gauge[7] = at + ENTRY_BYTES
	gauge[4] = false
end

local function flush()
	if gauge[4] then
		log_velocity(me.slot)
	end
	if gauge[7] > 0 then
		send()
	end
end
link.flush = flush

-- The world answers with its work and its results, or with a refusal.
local function answer(work, ...)
	if type(work) == "string" then
		spend(math.min(REFUSAL_WORK, gauge[1]))
		error(work, 0)
	end
	spend(work)
	return ...
end

local function host()
	return link.host or error("the world cannot be used while a script loads; move this into a handler", 0)
end

function link.ask(question, ...)
	local respond = host()[question]
	flush()
	return answer(respond(...))
end

-- For a question whose answer no logged write can change.
function link.ask_at_once(question, ...)
	return answer(host()[question](...))
end

return link
