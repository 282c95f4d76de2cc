--!strict
-- The chat. A line that is being typed is shown only to its writer, until Enter sends it to all.

local players = require("players")

local LINE_LENGTH, LINES, LINE_SECONDS = 80, 6, 12

local chat = {}

function chat.name_of(tank: Object): Span
	return { text = tank.data.name, color = tank.data.color, weight = 700 }
end

function chat.post(text: Text)
	local lines = world.find({ tag = "line" })
	for index = 1, #lines - LINES + 1 do
		lines[index].terminate = true
	end
	world.spawn({
		parent = "chat",
		tags = { "line" },
		text = text,
		size = 14,
		max_width = 300,
		max_lines = 3,
		padding = 4,
		fill = "#0b1024a0",
		ttl = LINE_SECONDS,
	})
end

-- A player's open line. It is kept on a private object, since anybody who plays can read a tank's `data`.
local function draft_of(tank: Object): string?
	local field = world.get(`{tank.id}-draft`)
	return if field and tank.data.typing then field.data.draft else nil
end

-- Opens, changes or, with `nil`, closes a player's line.
local function set_draft(tank: Object, draft: string?)
	local viewer, field = tank.data.viewer, world.get(`{tank.id}-draft`)
	tank.data.typing = draft ~= nil or nil
	assert(world.viewer(viewer)).keyboard = draft ~= nil
	if field then
		field.data.draft = draft
		field.text, field.visible = `Say: {draft or ""}▏`, draft ~= nil
	end
end

local function toggle(tank: Object)
	local draft = draft_of(tank)
	if draft and string.find(draft, "%S") then
		chat.post({ chat.name_of(tank), `  {draft}` })
	end
	set_draft(tank, if draft then nil else "")
end

-- The player of an event, unless they have left again by now.
local function writer_of(viewer: string): Object?
	return if world.viewer(viewer) then players.of(viewer) else nil
end

function chat.on_key(_self: Object, event: KeyEvent)
	local tank = writer_of(event.viewer)
	if not tank or event.action ~= "down" then
		return
	end
	local draft = draft_of(tank)
	if event.code == "Enter" or event.code == "NumpadEnter" then
		toggle(tank)
	elseif event.code == "Escape" then
		set_draft(tank, nil)
	elseif event.code == "Backspace" and draft and draft ~= "" then
		set_draft(tank, players.shorten(draft, (utf8.len(draft) or 1) - 1))
	end
end

function chat.on_text(_self: Object, event: TextEvent)
	local tank = writer_of(event.viewer)
	local draft = if tank then draft_of(tank) else nil
	if tank and draft then
		set_draft(tank, players.shorten(draft .. string.gsub(event.text, "%c", " "), LINE_LENGTH))
	end
end

function chat.on_any_pointer(_self: Object, event: PointerEvent)
	local tank = writer_of(event.viewer)
	if tank and event.id == "talk" and event.action == "down" then
		toggle(tank)
	end
end

return chat
