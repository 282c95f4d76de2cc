-- Loads scripts, and calls their handlers.

local engine = ...
local meter, link, objects, limits = engine.meter, engine.link, engine.objects, engine.limits
local gauge, settle, begin_call = meter.gauge, engine.data.settle, objects.begin_call

local ENTRY_BYTES = 40
local OWN_WORK = limits.own_work
local CALL_WORK = 100
-- After this much work the engine gets a turn, to collect garbage.
local ROUND_WORK = 400_000
local STATE_CURE = "a script keeps no state of its own, so keep what changes in self.data"

local dispatch = { forget = objects.forget, forget_data = objects.forget_data }
local handlers, jobs = {}, engine.jobs

local function explain(problem)
	if meter.stopped then
		return meter.stopped
	end
	local fatal, kind = meter.fatal(problem), type(problem)
	local message = fatal or (if kind == "string" or kind == "number" then tostring(problem) else `the error is a {kind}`)
	message = string.gsub(string.sub(message, 1, 4096), "^%a+:%d+: ", "")
	if message == "attempt to modify a readonly table" then
		message ..= `: globals and a script's own tables are read-only, and a field such as tags is written whole; {STATE_CURE}`
	end
	return { message = message, line = meter.line(), is_fatal = fatal ~= nil }
end

-- Gives nothing, or the failure: its message, its line, and whether it was a limit.
local function attempt(action)
	local succeeded, failure = xpcall(action, explain)
	if succeeded then
		return nil
	end
	local stopped = meter.stopped
	meter.stopped = nil
	if type(failure) ~= "table" then
		failure = stopped or { message = meter.fatal(failure) or "stack overflow", is_fatal = true }
	end
	failure.is_fatal = failure.is_fatal or stopped ~= nil
	return failure
end

local function refuse(name, is_global)
	if is_global then
		error(`globals are read-only, so "{name}" cannot be set; write "local" before it, and keep what changes in self.data`, 0)
	end
	error(`the local "{name}" outlives this handler and would be lost in a restart; {STATE_CURE}`, 0)
end

-- Runs a script's top level, and numbers its handlers from `first`. Gives a failure, or nil, the work that is left, the
-- script's table, which handlers it has, and all values that outlive the loading.
function dispatch.load(chunk, work, first)
	local getters, lasting, present, module = {}, {}, {}, nil
	local function keep(getter)
		meter.spend(100)
		table.insert(getters, getter)
	end
	gauge[1], gauge[2], gauge[3] = work, true, 0
	local failure = attempt(function()
		module = chunk(gauge, meter.over, meter.made, engine.globals.power, engine.order.each, keep, refuse, select)()
		if type(module) ~= "table" then
			error(`a script must return a table of handlers, not {type(module)}; end it with "return" and that table, and send it with curl --data-binary, since -d drops line breaks`, 0)
		end
		for index, name in engine.handler_names do
			local handler = module[name]
			if handler ~= nil and type(handler) ~= "function" then
				error(`the handler "{name}" is a {type(handler)}; make it a function`, 0)
			end
			handlers[first + index - 1], present[index] = handler, handler ~= nil
		end
	end)
	gauge[2] = false
	for _, getter in getters do
		table.insert(lasting, getter() or false)
	end
	return failure, gauge[1] + gauge[3], module, present, lasting
end

local done, total, pool, floor, allowed, common, own

-- The index of the job that is running.
function dispatch.job()
	return done
end

local function work()
	local round_end = pool - ROUND_WORK
	while done < total and pool > round_end do
		local at = done * ENTRY_BYTES
		allowed = (if pool > floor then OWN_WORK else 0) + math.max(pool, 0) // 4
		gauge[1], gauge[3] = allowed, 0
		local self, argument = begin_call(jobs, at), common
		if own then
			argument = own[done + 1]
			argument = if type(argument) == "number" then objects.from_slot(argument) else argument
		end
		handlers[buffer.readi32(jobs, at + 4)](self, argument)
		settle()
		pool -= CALL_WORK + allowed - gauge[1] - gauge[3]
		done += 1
	end
end

-- Calls the handlers of the first `count` jobs, each with `argument` or with its own of `arguments`, and stops at a
-- failure. Gives how many succeeded, the work that is left, and the failure.
function dispatch.run(host, tick, count, work_left, least_work, argument, arguments)
	link.host, engine.world.facts.tick = host, tick
	done, total, pool, floor, common, own = 0, count, work_left, least_work, argument, arguments
	objects.begin_round()
	local failure = attempt(work)
	if failure then
		pool -= CALL_WORK + (if failure.is_fatal then allowed else allowed - gauge[1] - gauge[3])
		failure.line = failure.line or debug.info(handlers[buffer.readi32(jobs, done * ENTRY_BYTES + 4)], "l")
	else
		link.flush()
	end
	return done, pool, failure
end

-- Keeps what a failed handler had changed, as far as that can be kept.
function dispatch.recover()
	repeat
		gauge[1], gauge[3] = math.huge, 0
	until pcall(settle)
	link.flush()
end

-- Garbage is collected only here, between handlers, so that no script can see when.
local swept = 0

function dispatch.sweep()
	local grown = gcinfo() - swept
	if grown > 64 then
		collectgarbage("step", 2 * grown)
		collectgarbage("stop")
	end
	if grown > 64 or grown < 0 then
		swept = gcinfo()
	end
end

return dispatch
