-- Counts a handler's work, and stops the handler when it has used up its allowance.

local LONG_STRING_BYTES, MAX_CONSTANT_BYTES = 4096, 65536
local OUT_OF_WORK = "it is past the limit of work and memory for one tick; look for an endless loop, or spread the work over ticks"

-- `context` holds the counters and flags that rewritten scripts share with the sandbox. It is a list, for speed.
local HELD_COUNT = 1 -- how many objects the running call has got hold of
local IS_LOADING = 2 -- whether a script's top level is running
local STRING_WORK_LEFT = 3 -- further work, which only `charge` can draw on; see `charge_string`
local VELOCITY_DIRTY = 4 -- whether the handler has changed its object's velocity without logging the write
local DATA_DIRTY = 5 -- whether the handler may have changed any table
local CALL_NUMBER = 6 -- a counter that identifies the running call of a handler
local LOG_LENGTH, LOG_HAS_FIELDS = 7, 8 -- the bytes that wait in the write log; whether they write more than keys of `data`
local OWN_DATA_DIRTY, HAS_BORROWED, WRITE_COUNT, NOTED_COUNT = 9, 10, 11, 12 -- whether it has set a key of its own `data`; whether it holds a pooled handle or borrowed `data`; a number that rises with each round, and whenever an object may have moved or changed its velocity or tags, but for the current object's velocity; see `log_noted` in `data.luau`
local context = { 0, false, 0, false, false, 0, 0, false, false, false, 0, 0, table.unpack(table.create(16, false)) }
local work_counter = buffer.create(8) -- the work that the handler may still do; native code counts far quicker in a buffer
local meter = { context = context, work_counter = work_counter }
-- The line that is running in the innermost function of a script, or nil if none is near the top of the stack.
function meter.script_line()
	for level = 1, 40 do
		local source, line = debug.info(level, "sl")
		if source == "script" then
			return line
		end
	end
	return nil
end

-- Stops the handler with a fatal failure, which a script's pcall cannot catch.
local function stop(reason, line)
	meter.fatal_failure = meter.fatal_failure or { message = reason, line = line or meter.script_line(), source = if line then nil else meter.script_function() }
	context[STRING_WORK_LEFT] = 0; buffer.writef64(work_counter, 0, -1)
	error(meter.fatal_failure.message, 0)
end
meter.stop = stop

function meter.out_of_work()
	stop(OUT_OF_WORK)
end

local function charge(work)
	if work > 0 then
		local string_work = context[STRING_WORK_LEFT]
		if string_work > 0 then
			context[STRING_WORK_LEFT] = math.max(string_work - work, 0)
			work = math.max(work - string_work, 0)
		end
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - work)
		if buffer.readf64(work_counter, 0) < 0 then
			stop(OUT_OF_WORK)
		end
	end
end
meter.charge = charge

-- Charges for a string. Comparing a long one is slow but costs few tokens, so it also caps the tokens that may still run.
local function charge_string(bytes)
	charge(16 + bytes // 2)
	if bytes > LONG_STRING_BYTES then
		if context[IS_LOADING] and bytes > MAX_CONSTANT_BYTES then
			stop(`a script's top level cannot make a string of over {MAX_CONSTANT_BYTES} bytes; make it in a handler`)
		end
		local excess = buffer.readf64(work_counter, 0) - 20_000_000 * LONG_STRING_BYTES // bytes
		if excess > 0 then
			buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - excess)
			context[STRING_WORK_LEFT] += excess
		end
	end
end
meter.charge_string = charge_string

function meter.charge_result(value) -- charges for a new value if it is a string, and returns the value
	if type(value) == "string" then
		charge_string(#value)
	end
	return value
end

-- If an error from Luau itself means that a limit was reached, returns a message that says what to do; otherwise nil.
function meter.limit_message(err)
	if err == "not enough memory" then
		return OUT_OF_WORK
	elseif type(err) == "string" and string.sub(err, -14) == "stack overflow" then
		return "stack overflow: it is past the limit of nested calls; look for an endless recursion"
	end
	return nil
end

-- Raises an error if a handler uses an iterator made during loading, since its position would be state outside `data`.
function meter.check_iterator(was_loading)
	if was_loading and not context[IS_LOADING] then
		error("an iterator from the script's top level cannot be used later; make it in the handler", 0)
	end
end

-- Luau starts the error of a library function with the position of its caller, which is a wrapper in the sandbox. This
-- puts the script's own `line` in its place.
function meter.with_script_position(err, line)
	if type(err) ~= "string" or meter.has_first_rules then
		return err
	end
	local _, last = string.find(string.sub(err, 1, 16), "^engine:%d+: ")
	return if last then (if line then "script:" .. line .. ": " else "") .. string.sub(err, last + 1) else err
end

-- The function whose line `script_line` gives. The host can tell from it which script that is.
function meter.script_function()
	for level = 1, 40 do
		local source, running = debug.info(level, "sf")
		if source == "script" then
			return running
		end
	end
	return nil
end

meter.OUT_OF_WORK = OUT_OF_WORK

return meter
