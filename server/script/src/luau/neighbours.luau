-- Answers `world.near`.
--
-- In a simulation, one object after another searches around itself. The host then answers for many of them at once, ahead of
-- their calls, in a batch. An answer is used only for the very same question, and only while `WRITE_COUNT` stays, so a
-- batch changes no result and no charge. `bindings/neighbours.rs` describes its format.

local engine = ...
local meter, link, data, objects = engine.meter, engine.link, engine.data, engine.objects
local context, work_counter, charge = meter.context, meter.work_counter, meter.charge
local call_near, current_fields = link.call_near, link.current_fields
local preloaded, use_work, last_read = data.preloaded, data.use_work, data.last_read
local columns, column_by_key = engine.columns, engine.columns.by_key
local shared_entries, HELD_OBJECTS = engine.found, engine.limits.held_objects
local STRING_WORK_LEFT, CALL_NUMBER, WRITE_COUNT = 3, 6, 11 -- indices of `context`
local ANSWER_BYTES, ENTRY_BYTES = 32, 40
local ANSWERS_END = buffer.len(engine.calls) // ENTRY_BYTES * ANSWER_BYTES
local SHARED_ENTRIES = buffer.len(shared_entries) // ENTRY_BYTES
-- The fewest calls that a batch covers, and the calls that go without one after one that was of little use.
local MIN_BATCH, PAUSE = 8, 32
-- The `data` of fewer objects than this stays in the processor's cache anyway.
local MIN_PREFETCHED = 8_192

local neighbours = {}

-- The batch is for the calls with the numbers from `batch_start` up to `batch_end`, and holds while `WRITE_COUNT` is `batch_writes`.
local batch, batch_start, batch_end, batch_writes, batch_radius, batch_tag = nil, 0, 0, 0, nil, nil
-- How many answers it has, and how many of them have been used.
local answers, hits = 0, 0
-- How many calls the next batch is to cover, the first call that may ask for it, and the last call that has searched.
local batch_size, resume_at, searching_call = MIN_BATCH, 0, 0

-- Brings what the calls of a batch will read of `data` into the processor's cache. In a large world a handler would wait for each
-- object in turn, where the reads of these loops overlap. It returns a count only so that they are not optimised away.
local function prefetch_data(key, column, entries_end)
	local entries: buffer, first, last = batch, ANSWERS_END, entries_end - ENTRY_BYTES
	local preloaded, last_read, use_work, values, count = preloaded, last_read, use_work, column or preloaded, 0
	for offset = first, last, ENTRY_BYTES do
		local slot = buffer.readi32(entries, offset)
		if last_read[slot] and use_work[slot] and values[slot] then
			count += 1
		end
	end
	if column then
		-- Only the tables of the calls' own objects will be read.
		entries, first = engine.calls, (engine.dispatch.call_index() + 1) * ENTRY_BYTES
		last = first + (batch_end - batch_start - 1) * ENTRY_BYTES
	end
	for offset = first, last, ENTRY_BYTES do
		local value = preloaded[buffer.readi32(entries, offset)]
		if value and rawget(value, key) then
			count += 1
		end
	end
	return count
end

-- Asks for a batch for the calls after this one, unless the last batch was mostly wasted.
local function search_ahead(call, data_key, column, radius, tag)
	local has_paid = 2 * hits >= answers
	batch_size = math.max(if has_paid then batch_size else MIN_BATCH, 2 * hits)
	batch_end, answers, hits = 0, 0, 0
	if has_paid then
		local covered, entries_end
		batch, covered, answers, entries_end = link.call_host_without_flush("search_ahead", engine.dispatch.call_index(), batch_size, radius, tag)
		batch_start, batch_end, batch_writes, batch_radius, batch_tag = call + 1, call + 1 + covered, context[WRITE_COUNT], radius, tag
		if data_key and answers > 0 and #preloaded >= MIN_PREFETCHED then
			prefetch_data(data_key, column, entries_end)
		end
	end
	if answers == 0 then
		resume_at = call + PAUSE
	end
end

-- The entries of the loops of the call `kept_call`, one after another. The next search overwrites those that the host shares.
local kept, kept_call, kept_bytes = nil, 0, 0

local function keep(bytes)
	local start = if kept_call == context[CALL_NUMBER] then kept_bytes else 0
	kept = kept or buffer.create(buffer.len(shared_entries))
	local entries = kept
	if start + bytes <= buffer.len(kept) then
		kept_call, kept_bytes = context[CALL_NUMBER], start + bytes
	else
		entries, start = buffer.create(bytes), 0
	end
	buffer.copy(entries, start, shared_entries, 0, bytes)
	return entries, start
end

-- Searches without the batch, and asks for a new one if that is due.
local function search_now(data_key, column, x, y, radius, tag, is_first_search)
	local entries, count = call_near(x, y, radius, tag)
	local call = context[CALL_NUMBER]
	local is_due = is_first_search and call >= resume_at and (call >= batch_end or context[WRITE_COUNT] ~= batch_writes)
	if is_due and x == current_fields.x and y == current_fields.y then
		search_ahead(call, data_key, column, radius, tag)
	end
	return entries, count
end

-- Makes a function that returns a buffer with an entry for each object found, their number, and the offset of the first. With
-- `is_for_loop`, the entries last until the call ends, and it also charges what `order.each` would. `data_key` is false, or a key
-- that the script is likely to read in their `data`. With `is_only_key`, it also returns the column of that key.
local function make_search(is_for_loop)
	return function(data_key, is_only_key, x, y, radius, tag)
		local context, column = context, is_only_key and (rawget(column_by_key, data_key) or columns.add(data_key))
		local call: number = context[CALL_NUMBER]
		-- Only a call's first search uses or replaces the batch. Later ones may be inside a loop over it, or deep in an
		-- endless recursion, which has to overflow the stack at the same depth with and without a batch.
		local is_first_search = searching_call ~= call
		searching_call = call
		local entries: buffer, offset = batch, (call - batch_start) * ANSWER_BYTES
		local count: number, start, work = 0, 0, 0
		if
			is_first_search and call < batch_end and context[WRITE_COUNT] == batch_writes
			and radius == batch_radius and (if tag == nil then batch_tag == nil else tag == batch_tag)
			and x == buffer.readf64(entries, offset) and y == buffer.readf64(entries, offset + 8)
		then
			work, count, start = buffer.readu32(entries, offset + 16), buffer.readu32(entries, offset + 20), buffer.readu32(entries, offset + 24)
			hits += 1
		else
			entries, count = search_now(data_key, column, x, y, radius, tag, is_first_search)
			if is_for_loop and count <= SHARED_ENTRIES then
				entries, start = keep(count * ENTRY_BYTES)
			elseif count > HELD_OBJECTS then
				-- This stops the handler if the host has cut the list short.
				objects.list_states(entries, count, 0, true)
			end
		end
		if is_for_loop then
			work += 8 + 2 * count
		end
		local work_left = buffer.readf64(work_counter, 0) - work
		if work_left >= 0 and context[STRING_WORK_LEFT] == 0 then
			buffer.writef64(work_counter, 0, work_left)
		else
			charge(work)
		end
		return entries, count, start, column
	end
end
neighbours.search, neighbours.search_for_loop = make_search(false), make_search(true)

return neighbours
