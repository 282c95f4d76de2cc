-- Builds the global environment of scripts. A global that is not listed here does not exist for them.

local engine = ...
local meter, objects, order, libm = engine.meter, engine.objects, engine.order, engine.libm
local context, work_counter, charge, stop, deterministic_tostring = meter.context, meter.work_counter, meter.charge, meter.stop, engine.strings.tostring
local IS_LOADING, DATA_DIRTY = 2, 5 -- indices of `context`

local CALL_WORK, THROW_WORK = 60, 2000

local function check_number(value, name)
	return tonumber(value) or error(`invalid argument to '{name}' (number expected, got {type(value)})`, 0)
end

local maths = table.clone(math)
for name, libm_function in libm do
	local is_binary = name == "atan2" or name == "pow"
	maths[name] = function(x, y)
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - CALL_WORK)
		if type(x) ~= "number" then
			x = check_number(x, name)
		end
		return if is_binary then libm_function(x, check_number(y, name)) else libm_function(x)
	end
end

local log, log2, log10, pow = maths.log, maths.log2, maths.log10, maths.pow
maths.log2 = nil

function maths.log(x, base)
	return if base == nil then log(x) elseif base == 2 then log2(x) elseif base == 10 then log10(x) else log(x) / log(base)
end

maths.random = engine.world.api.random

function maths.randomseed()
	error("random numbers come from the world's seed; set `seed` in the scene", 0)
end

-- Replaces the operator `^`, whose result would depend on the platform's maths library.
local function power(base, exponent)
	if type(base) == "table" or type(exponent) == "table" then
		return base ^ exponent
	end
	return if exponent == 2 then base * base else pow(base, exponent)
end

local thrown_line

local function record_line(err)
	thrown_line = meter.script_line()
	return meter.with_script_position(err, thrown_line)
end

local function finish_call(succeeded, ...) -- passes on a protected call's results, unless it ended at a limit
	if not succeeded then
		local err = ...
		local limit_message = meter.limit_message(err)
		if limit_message or meter.fatal_failure then
			stop(limit_message, thrown_line)
		end
		charge(THROW_WORK)
		meter.charge_result(err)
	end
	return succeeded, ...
end

local function metered_pcall(action, ...)
	charge(CALL_WORK)
	return finish_call(xpcall(action, record_line, ...))
end

local function run_error_handler(handler, succeeded, ...)
	if succeeded then
		return true, ...
	end
	return false, (select(2, metered_pcall(handler, (...))))
end

local globals = {
	assert = assert,
	error = error,
	ipairs = ipairs,
	rawequal = rawequal,
	rawget = rawget,
	rawlen = rawlen,
	select = select,
	tonumber = tonumber,
	type = type,
	typeof = typeof,
	bit32 = table.clone(bit32),
	math = maths,
	next = order.next,
	pairs = order.pairs,
	pcall = metered_pcall,
	string = engine.strings.string,
	table = engine.tables,
	tostring = deterministic_tostring,
	unpack = engine.tables.unpack,
	utf8 = engine.strings.utf8,
	world = engine.world.api,
	_VERSION = "Luau",
}

function globals.xpcall(action, handler, ...)
	return run_error_handler(handler, metered_pcall(action, ...))
end

function globals.getmetatable(subject)
	return if objects.slot_of(subject) then nil else getmetatable(subject)
end

function globals.setmetatable(subject, meta)
	engine.data.force_full_store()
	return setmetatable(subject, meta)
end

function globals.rawset(subject, key, value)
	charge(CALL_WORK)
	context[DATA_DIRTY] = true
	return rawset(subject, key, value)
end

function globals.print(...)
	if not context[IS_LOADING] then
		local words = table.pack(...)
		for index = 1, words.n do
			words[index] = deterministic_tostring(words[index])
		end
		engine.world.api.emit("print", engine.tables.concat(words, "\t"))
	end
end

return { globals = globals, power = power }
