"""Hosts whose trade is known without asking them. These lists are model-written."""


class Hosts:
    """A name stands for itself and all its subdomains."""

    def __init__(self, names: str) -> None:
        self._names = frozenset(names.split())

    def __contains__(self, host: str) -> bool:
        labels = host.rstrip(".").split(".")
        return any(".".join(labels[start:]) in self._names for start in range(len(labels)))


# Following one of their links costs an advertiser money.
PAY_PER_CLICK = Hosts("""
    doubleclick.net googleadservices.com googlesyndication.com adservice.google.com syndicatedsearch.goog
    amazon-adsystem.com adnxs.com adsrvr.org adform.net serving-sys.com flashtalking.com atdmt.com adtech.de
    smartadserver.com criteo.net cat.criteo.com advertising.com zedo.com adroll.com bidswitch.net
    trc.taboola.com paid.outbrain.com traffic.outbrain.com trends.revcontent.com clck.mgid.com zemanta.com
    contextual.media.net srv.buysellads.com srv.carbonads.net server.ethicalads.io adzerk.net servedbyadbutler.com
    ad.broadstreetads.com an.yandex.ru yabs.yandex.ru r.msn.com
    anrdoezrs.net dpbolvw.net jdoqocy.com kqzyfj.com tkqlhce.com qksrv.net emjcd.com linksynergy.com
    awin1.com zenaps.com shareasale.com shrsl.com avantlink.com pntra.com pntrs.com pntrac.com gopjn.com pjtra.com
    prf.hn sjv.io pxf.io evyy.net 7eer.net ojrq.net clk.tradedoubler.com track.webgains.com ad.admitad.com
    hop.clickbank.net rover.ebay.com s.click.aliexpress.com px.a8.net ck.jp.ap.valuecommerce.com
    hb.afl.rakuten.co.jp track.adtraction.com track.flexlinkspro.com
    go.skimresources.com go.redirectingat.com redirect.viglink.com
""")

# They pass on anybody's links, so one link says nothing about the next.
FORWARDERS = Hosts("""
    bit.ly j.mp t.co goo.gl g.co tinyurl.com ow.ly buff.ly is.gd v.gd rb.gy cutt.ly t.ly tiny.cc rebrand.ly
    shorturl.at s.id dlvr.it ift.tt trib.al lnkd.in fb.me wp.me youtu.be redd.it amzn.to a.co aka.ms apple.co
    spoti.fi git.io flic.kr forms.gle eepurl.com nyti.ms wapo.st reut.rs bbc.in cnn.it on.wsj.com page.link
    app.link feedproxy.google.com feeds.feedburner.com list-manage.com href.li
    doi.org handle.net purl.org purl.oclc.org purl.fdlp.gov w3id.org n2t.net identifiers.org nbn-resolving.org
    nbn-resolving.de urn.fi perma.cc
""")

# Where sites keep their own profiles, tills and sources. A plain link to one is not worth a request.
COMMON_GROUND = Hosts("""
    facebook.com twitter.com x.com instagram.com youtube.com linkedin.com pinterest.com reddit.com tiktok.com
    threads.net bsky.app mastodon.social t.me wa.me whatsapp.com discord.gg discord.com twitch.tv vimeo.com
    flipboard.com github.com gitlab.com wikipedia.org wikimedia.org archive.org arxiv.org creativecommons.org
    paypal.com paypal.me stripe.com patreon.com ko-fi.com buymeacoffee.com opencollective.com liberapay.com
""")

# Libraries, fonts and players that pages need.
PAGE_PARTS = Hosts("""
    ajax.googleapis.com fonts.googleapis.com maps.googleapis.com gstatic.com cdnjs.cloudflare.com jsdelivr.net
    unpkg.com code.jquery.com bootstrapcdn.com typekit.net fontawesome.com youtube.com youtube-nocookie.com
    ytimg.com vimeo.com openstreetmap.org gravatar.com js.stripe.com hcaptcha.com recaptcha.net
""")


def is_pay_per_click(host: str, path: str) -> bool:
    return host in PAY_PER_CLICK or path.startswith(("/aclk", "/aclick", "/pagead/"))
