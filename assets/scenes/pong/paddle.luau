--!strict
-- Follows its viewer's keys or pointer. With no viewer, or while that is away, it is a bot, which is slower and aims a little off.

local SPEED = 480
local BOT_SPEED = 270
local IDLE_SECONDS = 30
local AWAY_SECONDS = 15

local paddle = {}

local function held(viewer: string, arrow: string, letter: string): number
	return if world.key_down(arrow, viewer) or world.key_down(letter, viewer) then 1 else 0
end

local function approach(self: Object, y: number, speed: number)
	self.vy = math.clamp(14 * (y - self.y), -speed, speed)
end

function paddle.update(self: Object, dt: number)
	local data = self.data
	if data.viewer == nil or data.is_away then
		local ball = assert(world.get("ball"))
		local is_coming = ball.vx * (self.x - ball.x) > 0
		approach(self, if is_coming then ball.y + (data.aim or 20) else world.height / 2, BOT_SPEED)
	elseif data.goal then
		approach(self, data.goal :: number, 2 * SPEED)
	else
		self.vy = SPEED * (held(data.viewer, "ArrowDown", "KeyS") - held(data.viewer, "ArrowUp", "KeyW"))
	end
	if data.viewer then
		data.idle += dt
		data.viewer = if data.idle < (if data.is_away then AWAY_SECONDS else IDLE_SECONDS) then data.viewer else nil
	end
	assert(world.get(`{self.id}-you`)).visible = data.viewer ~= nil
	assert(world.get(`{self.id}-name`)).text = if data.viewer then data.name else "Bot"
	assert(world.get(`{self.id}-score`)).text = tostring(data.score)
end

function paddle.on_collision(self: Object)
	self.data.aim = world.random(-38, 38)
end

return paddle
