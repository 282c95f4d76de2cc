--!strict
-- Hands out the paddles, and passes the pointer on to them.

local NAME_LENGTH = 14
local SIDES = { "left", "right" }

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

-- The viewer's paddle. One who has none takes a bot's, which starts a new match.
local function seat(viewer: string, name: string?): Object?
	local paddle = paddle_of(viewer) or paddle_of(nil)
	if not paddle then
		return nil
	elseif paddle.data.viewer == nil then
		local whole = name or "Player"
		paddle.data.viewer = viewer
		paddle.data.name = string.sub(whole, 1, (utf8.offset(whole, NAME_LENGTH + 1) or #whole + 1) - 1)
		local ball = assert(world.get("ball"))
		ball.data.wait, ball.data.rematch = 1, true
	end
	paddle.data.idle = 0
	return paddle
end

function court.on_key(_self: Object, event: KeyEvent)
	local paddle = if event.action == "down" then seat(event.viewer, event.name) else nil
	if paddle then
		paddle.data.goal = nil
	end
end

function court.on_pointer(_self: Object, event: PointerEvent)
	local paddle = if event.action == "down" then seat(event.viewer, event.name) else paddle_of(event.viewer)
	if paddle and (event.action == "down" or paddle.data.goal) then
		paddle.data.goal, paddle.data.idle = event.y, 0
	end
end

function court.on_viewer(_self: Object, event: ViewerEvent)
	local paddle = paddle_of(event.viewer)
	if paddle and event.type == "left" then
		paddle.data.viewer = nil
	end
end

return court
