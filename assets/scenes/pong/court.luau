--!strict
-- Hands out the paddles, and passes the pointer on to them.

local NAME_LENGTH = 14
local SIDES = { "left", "right" }
local STEERING_KEYS = { "ArrowUp", "ArrowDown", "KeyW", "KeyS" }

local court = {}

local function paddle_of(viewer: string?): Object?
	for _, side in SIDES do
		local paddle = world.get(side)
		if paddle and paddle.data.viewer == viewer then
			return paddle
		end
	end
	return nil
end

-- Gives the viewer a bot's paddle, if one is free. Only a match between two bots is started again for that.
local function seat(viewer: string, name: string?): Object?
	local left, right = assert(world.get("left")), assert(world.get("right"))
	local paddle = if right.data.last_viewer == viewer and right.data.viewer == nil then right else paddle_of(nil)
	if not paddle then
		return nil
	end
	if left.data.viewer == nil and right.data.viewer == nil and paddle.data.last_viewer ~= viewer then
		local ball = assert(world.get("ball"))
		ball.data.wait, ball.data.rematch = 1, true
	end
	local whole = name or "Player"
	paddle.data.name = string.sub(whole, 1, (utf8.offset(whole, NAME_LENGTH + 1) or #whole + 1) - 1)
	paddle.data.viewer, paddle.data.last_viewer, paddle.data.is_away = viewer, viewer, nil
	assert(world.get(`{paddle.id}-you`)).viewers = { viewer }
	return paddle
end

function court.on_key(_self: Object, event: KeyEvent)
	local steers = event.action == "down" and #event.modifiers == 0 and table.find(STEERING_KEYS, event.code) ~= nil
	local paddle = paddle_of(event.viewer) or if steers then seat(event.viewer, event.name) else nil
	if paddle then
		paddle.data.goal, paddle.data.idle = if steers then nil else paddle.data.goal, 0
	end
end

function court.on_any_pointer(_self: Object, event: PointerEvent)
	local is_press = event.action == "down" and event.button == 0
	local paddle = paddle_of(event.viewer) or if is_press then seat(event.viewer, event.name) else nil
	if paddle and (is_press or paddle.data.goal and event.action == "move") then
		paddle.data.goal, paddle.data.idle = event.y, 0
	end
end

-- A player who has left may only be reloading the page, so the paddle waits for them.
function court.on_viewer(_self: Object, event: ViewerEvent)
	local paddle = paddle_of(event.viewer)
	if paddle then
		paddle.data.is_away, paddle.data.idle = event.type == "left" or nil, 0
	end
end

return court
