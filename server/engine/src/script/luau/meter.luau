-- Counts a handler's work, and stops it when it has done too much.

local LONG_STRING = 4096
local LOADED_STRING = 65536
local OVER = "it is past the limit of work and memory for one tick; look for an endless loop, or spread the work over ticks"

-- What rewritten scripts and the sandbox share, in a list because that is quickest to reach:
-- 1. the work that is left;
-- 2. whether a script is loading;
-- 3. work that is set aside for large strings alone;
-- 4. whether the handler has written its object's velocity without logging it;
-- 5. whether the handler may have changed a table, or has borrowed `data`;
-- 6. the number of the running call;
-- 7. the bytes that wait in the log.
local gauge = { 0, false, 0, false, false, 0, 0 }
local meter = { gauge = gauge }

-- The line that the innermost function of a script has come to.
function meter.line()
	for level = 1, 40 do
		local source, line = debug.info(level, "sl")
		if source == "script" then
			return line
		end
	end
	return nil
end

-- Ends the handler for good: no pcall catches this.
local function stop(reason, line)
	meter.stopped = meter.stopped or { message = reason, line = line or meter.line() }
	gauge[1], gauge[3] = -1, 0
	error(meter.stopped.message, 0)
end
meter.stop = stop

function meter.over()
	stop(OVER)
end

local function spend(work)
	if work > 0 then
		local aside = gauge[3]
		if aside > 0 then
			gauge[3] = math.max(aside - work, 0)
			work = math.max(work - aside, 0)
		end
		gauge[1] -= work
		if gauge[1] < 0 then
			stop(OVER)
		end
	end
end
meter.spend = spend

-- Pays for a string. Comparing a long one takes time that no token shows, so it leaves the handler fewer steps.
local function reserve(bytes)
	spend(16 + bytes // 2)
	if bytes > LONG_STRING then
		if gauge[2] and bytes > LOADED_STRING then
			stop(`a script's top level cannot make a string of over {LOADED_STRING} bytes; make it in a handler`)
		end
		local spare = gauge[1] - 20_000_000 * LONG_STRING // bytes
		if spare > 0 then
			gauge[1] -= spare
			gauge[3] += spare
		end
	end
end
meter.reserve = reserve

function meter.made(value)
	if type(value) == "string" then
		reserve(#value)
	end
	return value
end

-- An error of Luau's own that means a limit, in words that say the cure.
function meter.fatal(problem)
	if problem == "not enough memory" then
		return OVER
	elseif type(problem) == "string" and string.sub(problem, -14) == "stack overflow" then
		return "stack overflow: it is past the limit of nested calls; look for an endless recursion"
	end
	return nil
end

-- Refuses to run an iterator that the top level made, since its position would be state.
function meter.check_fresh(was_loading)
	if was_loading and not gauge[2] then
		error("an iterator from the script's top level cannot be used later; make it in the handler", 0)
	end
end

return meter
