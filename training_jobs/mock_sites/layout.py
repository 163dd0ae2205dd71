"""The page frame that the mock sites share. Each site gives it a hue and a typeface."""

STYLE = """
*{box-sizing:border-box}
body{margin:0;background:#fbfaf7;color:#22252a;font:17px/1.6 var(--face)}
a{color:var(--ink)} img{max-width:100%;height:auto;display:block} iframe{border:0;display:block}
header{background:var(--ink);color:#fff}
header>div,.page,footer{max-width:1060px;margin:auto;padding:0 20px}
header>div{display:flex;align-items:center;gap:34px;height:72px}
header a{color:#fff;text-decoration:none}
.name{font-size:27px;font-weight:700;letter-spacing:-.5px;white-space:nowrap}
nav{display:flex;gap:20px;flex:1;font:500 14px Helvetica,Arial,sans-serif}
nav .end{margin-left:auto}
.top img,.top iframe{margin:20px auto 0}
.columns{display:grid;grid-template-columns:minmax(0,1fr) 300px;gap:40px;margin-top:24px}
h1{font-size:35px;line-height:1.15;margin:4px 0 16px;letter-spacing:-.5px}
h2{font-size:19px;line-height:1.25;margin:4px 0}
h2 a,aside li a{color:inherit;text-decoration:none}
.kicker,aside h3{font:700 12px Helvetica,Arial,sans-serif;letter-spacing:1px;text-transform:uppercase;
color:var(--ink);margin:10px 0 0}
figure{margin:0} main img{border-radius:6px}
article>figure img{width:100%;height:280px;object-fit:cover}
.cards{display:grid;grid-template-columns:1fr 1fr;gap:26px}
.cards p{margin:4px 0;font-size:15px;color:#5b6068}
.cards>:first-child{grid-column:1/-1} .cards>:first-child h2{font-size:30px}
.cards>:first-child img{width:100%;height:260px;object-fit:cover}
.more{columns:2;font-size:15px;padding-left:18px}
aside ol{padding:0;margin:6px 0 22px;list-style:none}
aside li{padding:9px 0;border-top:1px solid #e3e0d8;font-size:15px;line-height:1.35}
aside img,aside iframe{margin-bottom:20px}
.pick a{display:block;margin-bottom:12px;padding:12px 14px;background:#fff4c2;border:1px solid #ecd467;
font:700 15px Helvetica,Arial,sans-serif;color:#1a0dab}
.comments{border-top:1px solid #e3e0d8;font-size:15px;color:#5b6068}
footer{margin-top:40px;padding-block:22px;border-top:1px solid #e3e0d8;font-size:14px;color:#5b6068}
footer a{margin-right:16px}
@media(max-width:800px){.columns,.cards{grid-template-columns:1fr}header>div{height:auto;flex-wrap:wrap}}
"""

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<meta name="description" content="{description}">
<link rel="stylesheet" href="/static/site.css">
<script src="/static/site.js" defer></script>
</head>
<body>
<header><div><a class="name" href="/">{name}</a>
<nav>{sections}<a class="end" href="/login">Sign in</a><a href="/subscribe">Subscribe</a></nav></div></header>
<div class="page">
<div class="top">{top}</div>
<div class="columns">
<main>{main}</main>
<aside>{side}<h3>Most read</h3><ol>{most_read}</ol>{foot}</aside>
</div>
</div>
<footer><a href="/about">About</a><a href="/notices">Notices</a><a href="/jobs">Jobs</a>
<a href="/logout">Sign out</a> {name} is a pretend site.</footer>
</body>
</html>
"""

CARD = """<div class="card"><a href="{path}"><img src="{picture}" width="800" height="420" alt=""></a>
<div class="kicker">{section}</div><h2><a href="{path}">{title}</a></h2><p>{summary}</p></div>
"""

ARTICLE = """<article><div class="kicker">{section}</div><h1>{title}</h1>
<figure><img src="{picture}" width="800" height="420" alt="{subject}"></figure>
{paragraphs}</article>
<section class="comments"><h3>Comments</h3><p>There is a longer thread about this on
<a rel="ugc nofollow" href="https://lnk.example/c{number}">our club's forum</a>.</p></section>
"""
