-- Calls from the sandbox to the host, the Rust side that has the world. Writes of plain numbers are collected in a log,
-- which the host applies before any call whose result could depend on them.
local engine = ...
local context, work_counter, charge, log, shared_entries = engine.meter.context, engine.meter.work_counter, engine.meter.charge, engine.log, engine.found
local STRING_WORK_LEFT, VELOCITY_DIRTY, LOG_LENGTH, LOG_HAS_FIELDS, WRITE_COUNT = 3, 4, 7, 8, 11 -- indices of `context`

local ERROR_WORK, RANDOM_WORK, ENTRY_BYTES = 20_000, 100, 24
local LOG_CAPACITY = buffer.len(log)
local VELOCITY_CODE, CODES = engine.velocity_code, engine.host_functions

-- The cached fields of the current object, which is the one whose handler is running.
local current_fields = { x = 0, y = 0, vx = 0, vy = 0, data = nil }
-- The metatable of the current object's handle. It has the layout of every state in `objects.luau`, so that lookups predict well.
local current = { false, __index = current_fields, __newindex = false, handle = false, is_handle = true, slot = 0, epoch = 0, call = 0, is_pooled = false }
-- `host` runs the host's function with a code from `CODES`. It and `near` can be called only while handlers run.
local link = { host = nil, near = nil, current_fields = current_fields, current = current }

local function send_log()
	local bytes = context[LOG_LENGTH]
	context[LOG_LENGTH], context[LOG_HAS_FIELDS] = 0, false
	link.host(CODES.flush, bytes)
end

function link.log_write(slot: number, code: number, number: number) -- `code` identifies a field, or a key of `data` if it is negative
	local context, log: buffer = context, log
	local offset: number = context[LOG_LENGTH]
	if offset == LOG_CAPACITY then
		send_log()
		offset = 0
	end
	buffer.writei32(log, offset, slot)
	buffer.writei32(log, offset + 4, code)
	buffer.writef64(log, offset + 8, number)
	context[LOG_LENGTH] = offset + ENTRY_BYTES
	if code >= 0 then
		context[LOG_HAS_FIELDS] = true
	end
end

local function log_velocity(slot)
	if context[LOG_LENGTH] == LOG_CAPACITY then
		send_log()
	end
	local offset = context[LOG_LENGTH]
	buffer.writei32(log, offset, slot)
	buffer.writei32(log, offset + 4, VELOCITY_CODE)
	buffer.writef64(log, offset + 8, current_fields.vx)
	buffer.writef64(log, offset + 16, current_fields.vy)
	context[LOG_LENGTH] = offset + ENTRY_BYTES
	context[VELOCITY_DIRTY], context[LOG_HAS_FIELDS] = false, true
end

local function flush()
	if context[VELOCITY_DIRTY] then
		log_velocity(current.slot)
	end
	if context[LOG_LENGTH] > 0 then
		send_log()
	end
end
link.flush = flush

-- A host function returns the work to charge and then its results, or else the text of an error.
local function unpack_reply(work, ...)
	if type(work) == "string" then
		charge(math.min(ERROR_WORK, buffer.readf64(work_counter, 0)))
		error(work, 0)
	end
	charge(work)
	return ...
end

local function host()
	return link.host or error("the world cannot be used while a script loads; move this into a handler", 0)
end

-- The host functions that are known to leave every object's position, velocity and tags as they are. For any other, `call_host` raises `WRITE_COUNT`.
local MOVES_NOTHING = {}
for _, name in { "cached_fields", "find_by_id", "read", "load_data", "store_data", "find", "raycast", "path", "spawn", "tile", "cell_at", "cell_center", "has_screen", "read_screen", "emit", "play", "other_member" } do
	MOVES_NOTHING[name] = true
end

function link.call_host(name, ...)
	local host_function = host()
	flush()
	if not MOVES_NOTHING[name] then
		context[WRITE_COUNT] += 1
	end
	return unpack_reply(host_function(CODES[name], ...))
end

-- Calls a host function that moves nothing, and whose result no logged write can change.
function link.call_host_without_flush(name, ...)
	return unpack_reply(host()(CODES[name], ...))
end

-- Calls the host's `near`, whose result no `data` can change. It takes the length of the log first, and applies that much
-- itself, which saves a call. Returns a buffer of entries, and their number.
function link.call_near(x, y, radius, tag)
	local near = link.near or host()
	if context[VELOCITY_DIRTY] then
		log_velocity(current.slot)
	end
	local bytes = if context[LOG_HAS_FIELDS] then context[LOG_LENGTH] else 0
	context[LOG_LENGTH], context[LOG_HAS_FIELDS] = context[LOG_LENGTH] - bytes, false
	local work, count, entries = near(bytes, x, y, radius, tag)
	if type(work) == "string" then
		unpack_reply(work)
	elseif context[STRING_WORK_LEFT] == 0 and buffer.readf64(work_counter, 0) >= work then
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - work)
	else
		charge(work)
	end
	return entries or shared_entries, count
end

-- The host hands over random numbers in batches, and takes back those that a round has not used.
local randoms, unused_randoms = engine.randoms, 0

-- It is a call of its own, so that a draw needs as much of the stack as any call of the host, with or without a new batch.
function link.use_random()
	unused_randoms -= 1
	charge(RANDOM_WORK)
	return buffer.readf64(randoms, 8 * unused_randoms)
end

function link.next_random()
	if unused_randoms == 0 then
		local _, count = host()(CODES.random)
		unused_randoms = count
	end
	return link.use_random()
end

function link.take_unused_randoms()
	local count = unused_randoms
	unused_randoms = 0
	return count
end

return link
