-- Objects' `data` as real tables. They are kept from tick to tick, and compared with a copy when a handler ends.
--
-- A kept table is always what loading it afresh would give, and costs the same, so keeping it never shows.

local engine = ...
local link, gauge, over = engine.link, engine.meter.gauge, engine.meter.over
local ask, log = link.ask, link.log

local data = {}
-- The objects whose data the running handler has.
local lent, lent_count = {}, 0
local tampered = false
-- The keys whose numbers have changed, in the table that was last compared.
local changed = {}
local key_codes = {}

-- Adds a table, a copy of it and its size to `cache`, and the same for the tables inside it.
local function remember(cache, subject)
	local at = #cache
	cache[at + 1], cache[at + 2], cache[at + 3] = subject, table.clone(subject), 0
	for _, value in subject do
		cache[at + 3] += 1
		if type(value) == "table" then
			remember(cache, value)
		end
	end
end

local function enlist(state, value)
	local fields = state.__index
	fields.data = value
	lent_count += 1
	lent[lent_count] = state
end

function data.lend(state)
	local cache = state.cache
	if not cache then
		local value, work, is_roomy = ask("load_data", state.slot)
		if type(value) ~= "table" then
			engine.meter.spend(work)
			return value
		end
		cache = { work, is_roomy }
		remember(cache, value)
		state.cache = cache
	end
	gauge[1] -= cache[1]
	if gauge[1] < 0 then
		over()
	end
	enlist(state, cache[3])
	return cache[3]
end

function data.replace(state, value)
	ask("store_data", state.slot, value)
	state.cache = false
	enlist(state, if value == nil then {} else value)
end

-- A metatable or a frozen table is a change that no comparison sees.
function data.note_tampering()
	tampered = true
end

-- How many numbers at the top have changed, or nil if more than that has.
local function compare(cache)
	local changes = 0
	for at = 3, #cache, 3 do
		local subject, copy, size = cache[at], cache[at + 1], cache[at + 2]
		for key, value in subject do
			local old = copy[key]
			if value == 0 then
				-- JSON has no negative zero.
				subject[key] = 0
			end
			if value ~= old then
				local is_number = type(value) == "number" and type(old) == "number" and value - value == 0
				if not (is_number and at == 3 and cache[2] and type(key) == "string") then
					return nil
				end
				changes += 1
				changed[changes] = key
			end
			size -= 1
		end
		if size ~= 0 then
			return nil
		end
	end
	return changes
end

local function settle(state, value)
	local cache = state.cache
	local changes = cache and not tampered and compare(cache)
	if not changes then
		state.cache = false
		ask("store_data", state.slot, value)
		return
	end
	for index = 1, changes do
		local key = changed[index]
		local code = key_codes[key]
		if not code then
			code = ask("key_code", key)
			key_codes[key] = code
		end
		cache[4][key] = value[key]
		log(state.slot, code, value[key])
	end
end

-- Writes back what the handler has changed. After an error it can be called again for the rest.
function data.settle()
	while lent_count > 0 do
		local state = lent[lent_count]
		lent[lent_count] = false
		lent_count -= 1
		local fields = state.__index
		local value = rawget(fields, "data")
		if value ~= nil then
			fields.data = nil
			settle(state, value)
		end
	end
	tampered = false
end

function data.forget()
	key_codes = {}
end

return data
