-- Caches single keys of `data` by slot, for loops that read one key of many objects. In a large world, each object's own table
-- would be two more reads from main memory. A column holds only what the host has too: `data` updates it along with the host.

-- Forgetting an object takes time for each column, and is not charged.
local MAX_COLUMNS = 8

local by_key, count = {}, 0
local columns = { by_key = by_key }

-- A new, empty column. Past the limit it is not kept, and so is valid only until the call ends.
function columns.add(key)
	local column = {}
	if count < MAX_COLUMNS then
		by_key[key], count = column, count + 1
	end
	return column
end

function columns.forget(slot)
	for _, column in by_key do
		if column[slot] ~= nil then
			column[slot] = nil
		end
	end
end

function columns.clear()
	table.clear(by_key)
	count = 0
end

return columns
