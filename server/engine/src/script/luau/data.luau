-- Objects' `data` as real tables. They are kept from tick to tick, and compared with a copy when a handler ends.
--
-- A kept table is always what loading it afresh would give, and costs the same, so keeping it never shows.
-- Small data is in place before its own object's handler starts, and is compared only if that stores in some table.

local engine = ...
local link, gauge, over = engine.link, engine.meter.gauge, engine.meter.over
local ask, log, me = link.ask, link.log, link.me

local SMALL_WORK = 1000

-- By slot: the cache, and the data itself if it is small, or false if it is not.
local caches, small = {}, {}
local data = { small = small }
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

local function drop(slot)
	caches[slot], small[slot] = nil, nil
end
data.drop = drop

local function enlist(state, value)
	state.__index.data = value
	lent_count += 1
	lent[lent_count] = state
	gauge[5] = true
end

-- Gives the cache: the work of each use, whether numbers can change unchecked, and the data with its copies.
local function load(slot)
	local value, work, is_roomy = ask("load_data", slot, math.huge)
	if type(value) ~= "table" then
		return nil, value, work
	end
	local cache = { work, is_roomy }
	remember(cache, value)
	cache[3] = small[slot] or value
	caches[slot] = cache
	return cache
end

-- Data without inner tables gets its copy only when it is first compared. Until then it lies close together.
function data.prepare(slot)
	local cache = caches[slot]
	if not cache then
		local value = ask("load_data", slot, SMALL_WORK)
		local is_flat = true
		value = type(value) == "table" and value
		for _, entry in value or {} do
			is_flat = is_flat and type(entry) ~= "table"
		end
		if is_flat then
			small[slot] = value
			return value
		end
		cache = load(slot)
	end
	small[slot] = cache[1] <= SMALL_WORK and cache[3]
	return small[slot]
end

function data.lend(state)
	local cache = caches[state.slot]
	if not cache then
		local value, work
		cache, value, work = load(state.slot)
		if not cache then
			engine.meter.spend(work)
			return value
		end
	end
	gauge[1] -= cache[1]
	if gauge[1] < 0 then
		over()
	end
	enlist(state, cache[3])
	return cache[3]
end

-- A script's constant can serve as first data, which then has to be a copy.
local function thawed(value)
	if type(value) ~= "table" or not table.isfrozen(value) then
		return value
	end
	local copy = table.clone(value)
	for key, entry in copy do
		copy[key] = thawed(entry)
	end
	return copy
end

function data.replace(state, value)
	ask("store_data", state.slot, value)
	drop(state.slot)
	enlist(state, if value == nil then {} else thawed(value))
end

-- A metatable or a frozen table is a change that no comparison sees.
function data.note_tampering()
	tampered, gauge[5] = true, true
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

local function settle(state)
	local fields = state.__index
	local value = rawget(fields, "data")
	if value == nil then
		return
	end
	fields.data = nil
	local cache = caches[state.slot] or small[state.slot] and load(state.slot)
	local changes = cache and not tampered and compare(cache)
	if not changes then
		drop(state.slot)
		ask("store_data", state.slot, value)
		return
	end
	for index = 1, changes do
		local key = changed[index]
		local code = key_codes[key]
		if not code then
			code = link.ask_at_once("key_code", key)
			key_codes[key] = code
		end
		cache[4][key] = value[key]
		log(state.slot, code, value[key])
	end
end

-- Writes back what the handler has changed. After an error it can be called again for the rest.
function data.settle()
	settle(me)
	while lent_count > 0 do
		local state = lent[lent_count]
		lent[lent_count] = false
		lent_count -= 1
		settle(state)
	end
	tampered, gauge[5] = false, false
end

function data.forget()
	caches, key_codes = {}, {}
	table.clear(small)
end

return data
