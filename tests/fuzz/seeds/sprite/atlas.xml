<TextureAtlas><SubTexture name="a" x="1" y="2" width="3" height="4" frameX="-1" frameWidth="9" rotated="true"/><SubTexture x="0" y="0" width="0" height="0"/></TextureAtlas>
