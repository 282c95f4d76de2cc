-- The `string` and `utf8` libraries that scripts get. Each call is charged for the length of what it reads and makes.

local engine = ...
local meter, start_count, stop_count = engine.meter, engine.start_step_count, engine.stop_step_count
local context, work_counter, charge, charge_string, charge_result = meter.context, meter.work_counter, meter.charge, meter.charge_string, meter.charge_result
local IS_LOADING, STRING_WORK_LEFT = 2, 3 -- indices of `context`
local MAX_RESULTS = 8000
local NAN = tonumber("nan")
local strings, unicode = { len = string.len }, { charpattern = utf8.charpattern }

local function length_of(text)
	return if type(text) == "string" then #text else 24
end

-- Replaces `tostring`. It gives the type's name for a table or a function, where Luau would show an address.
local function deterministic_tostring(value)
	local kind = type(value)
	if kind == "table" then
		local meta = getmetatable(value)
		if type(meta) == "table" and rawget(meta, "__tostring") ~= nil then
			return charge_result(tostring(value))
		end
	elseif kind == "number" then
		charge(60)
		return tostring(value)
	elseif kind == "string" or kind == "boolean" or kind == "nil" then
		return tostring(value)
	end
	return kind
end

local function charge_results(...)
	local results = { ... }
	charge(32 + 8 * select("#", ...))
	for _, result in results do
		charge_result(result)
	end
	return ...
end

for _, name in { "lower", "upper", "reverse" } do
	local original = string[name]
	strings[name] = function(text)
		charge_string(length_of(text))
		return original(text)
	end
end

local function limit_results(original)
	return function(text, first, last)
		if last ~= nil and math.min(length_of(text), math.abs(last - (first or 1))) > MAX_RESULTS then
			error(`that is past the limit of {MAX_RESULTS} results; take a shorter range`, 0)
		end
		return charge_results(original(text, first, last))
	end
end
strings.byte, unicode.codepoint = limit_results(string.byte), limit_results(utf8.codepoint)

function strings.sub(...)
	return charge_result(string.sub(...))
end

function strings.char(...)
	return charge_result(string.char(...))
end

function strings.rep(text, count)
	local times = tonumber(count) or 0
	charge(times // 16)
	charge_string(length_of(text) * math.max(times, 0))
	return string.rep(text, count)
end

function strings.split(text, separator)
	charge(32 + length_of(text) * (16 + length_of(separator) // 64))
	return string.split(text, separator)
end

function strings.format(template, ...)
	local values, bytes = table.pack(...), length_of(template)
	for index = 1, values.n do
		local value = values[index]
		if type(value) == "table" or type(value) == "function" then
			value = deterministic_tostring(value)
		end
		-- The sign of a NaN differs between processors.
		values[index] = if value ~= value then NAN else value
		bytes += 100 + length_of(value)
	end
	charge(bytes)
	return charge_result(string.format(template, table.unpack(values, 1, values.n)))
end

-- Charges for starting a match, and returns the most work for one step: a set is scanned, and `%b` or `%1` rereads the text.
local function step_work(text, pattern)
	charge(200 + length_of(text) * (1 + length_of(pattern) // 16) + length_of(pattern))
	local rereads = type(pattern) == "string" and string.find(pattern, "%%[b1-9]")
	return 24 + length_of(pattern) + (if rereads then length_of(text) // 4 else 0)
end

local function finish_match(work, succeeded, ...)
	charge(work * stop_count())
	if not succeeded then
		error((...), 0)
	end
	return ...
end

-- Calls one of Luau's pattern functions, and charges `work` for each step. Steps are counted from `start_count` to `stop_count`.
local function metered_match(work, original, ...)
	start_count(buffer.readf64(work_counter, 0) // work + context[STRING_WORK_LEFT] // work + 1)
	return finish_match(work, pcall(original, ...))
end

function strings.find(text, pattern, start, plain)
	if plain then
		charge(20 + length_of(text) * (1 + length_of(pattern) // 64))
		return string.find(text, pattern, start, true)
	end
	return charge_results(metered_match(step_work(text, pattern), string.find, text, pattern, start))
end

function strings.match(text, pattern, start)
	return charge_results(metered_match(step_work(text, pattern), string.match, text, pattern, start))
end

function strings.gmatch(text, pattern)
	local work, iterator, was_loading = step_work(text, pattern), string.gmatch(text, pattern), context[IS_LOADING]
	return function()
		meter.check_iterator(was_loading)
		charge(200)
		return charge_results(metered_match(work, iterator))
	end
end

function strings.gsub(text, pattern, replacement, max_count)
	local work, kind = step_work(text, pattern), type(replacement)
	local replace = replacement
	if kind == "function" or kind == "table" then
		replace = function(...)
			charge(200 + work * stop_count())
			charge_results(...)
			local result = if kind == "table" then replacement[(...)] else replacement(...)
			charge(length_of(result))
			start_count(buffer.readf64(work_counter, 0) // work + context[STRING_WORK_LEFT] // work + 1)
			return result
		end
	elseif kind == "string" then
		local _, matches = metered_match(work, string.gsub, text, pattern, "", max_count)
		charge(#replacement)
		local _, captures = string.gsub(replacement, "%%", "")
		charge(matches * #replacement + captures * length_of(text))
	end
	return charge_results(metered_match(work, string.gsub, text, pattern, replace, max_count))
end

function unicode.char(...)
	return charge_result(utf8.char(...))
end

for _, name in { "len", "offset", "codes" } do
	local original = utf8[name]
	unicode[name] = function(text, ...)
		charge(8 + length_of(text))
		return original(text, ...)
	end
end

return { string = strings, utf8 = unicode, tostring = deterministic_tostring }
