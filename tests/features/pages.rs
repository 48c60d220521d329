//! `web/page`.

use crate::support::*;

on_both!(
    a_page_is_its_title_and_visible_text,
    a_page_reads_alike_however_it_is_saved,
    the_offer_comes_from_the_markup,
    or_from_the_price_that_is_shown,
    each_makes_a_list,
    a_long_list_is_whole_and_holds_no_secret,
    the_wrong_page_is_a_failed_run,
);

async fn a_page_is_its_title_and_visible_text(world: &World) {
    let page = "<title> The\n shop </title><style>p {}</style><h1>Open</h1><script>now()</script>
        <main><p>Tea <b>&amp;</b>\n  cake<br>daily</p><div><p>No<i>where</i></div></main><table><td>a<td>b</table>";
    let text =
        async |params: &[(&str, &str)]| world.read_web("page", page, params).await.data()["content"]["text"].take();
    assert_eq!(
        world.read_web("page", page, &[]).await.data(),
        json!({"content": {"title": "The shop", "text": "Open\nTea & cake\ndaily\nNowhere\na b"}})
    );
    assert_eq!(text(&[("select", "main, main p")]).await, "Tea & cake\ndaily\nNowhere");
    let plain = Reply::ok("if a <b then\nstop").header("content-type", "text/plain");
    assert_eq!(world.read_web("page", plain, &[]).await.data()["content"]["text"], "if a <b then\nstop");
    world.read_web("page", page, &[("select", "main >")]).await.refused(
        422,
        "INVALID_PARAMS",
        &["select", "CSS selector"],
    );
}

async fn a_page_reads_alike_however_it_is_saved(world: &World) {
    let monitor = world.monitor("<title>Чай</title><p>Чай есть</p>", json!({"endpoint": "page"})).await;
    let cyrillic = &b"<title>\xd7\xe0\xe9</title><p>\xd7\xe0\xe9 \xe5\xf1\xf2\xfc"[..];
    let spellings = [
        "\u{feff}<html>\r\n<head><title>Чай</title><script>1</script></head>\r\n<body><p class=new>Чай\r\n\tесть"
            .into(),
        Reply::ok([b"<meta charset=windows-1251>", cyrillic].concat()),
        Reply::ok([b"<meta http-equiv='Content-Type' content='text/html; charset=windows-1251'>", cyrillic].concat()),
        Reply::ok([b"<script charset=utf-8></script><meta charset = windows-1251>", cyrillic].concat()),
        Reply::ok([b"<meta charset=iso-8859-1>", cyrillic].concat())
            .header("content-type", "text/html; charset=windows-1251"),
        "<head><img src=pixel><title>Чай</title></head><p>Чай есть<svg><title>Icon</title></svg>".into(),
        Reply::ok(cyrillic).header("content-type", "text/html; charset=windows-1251"),
    ];
    for reply in spellings {
        assert_eq!(monitor.sees(reply).await["status"], "unchanged");
    }
}

fn linked(data: Value) -> String {
    format!("<script type='application/ld+json'>{data}</script>")
}

async fn the_offer_comes_from_the_markup(world: &World) {
    let offer = json!({"price": "19.90", "priceCurrency": "eur", "availability": "https://schema.org/OutOfStock"});
    let graph =
        "<meta property='product:price:amount' content='19,90'><meta property='og:price:currency' content='EUR'>
        <meta property='product:availability' content='out of stock'>";
    let related = json!({"@type": "ItemList", "itemListElement": [{"offers": {"price": 1}}]});
    let pages = [
        linked(json!({"@type": "Product", "offers": offer})),
        linked(related.clone()) + &linked(json!({"@graph": [related, {"offers": [{}, offer, {"price": 5}]}]})),
        linked(json!([{"offers": {"lowPrice": 19.9, "offers": [offer]}}])),
        linked(json!({"hasVariant": [{"offers": {"priceSpecification": [offer], "availability": "SoldOut"}}]})),
        linked(json!({"description": "two\nlines", "offers": offer})).replace("\\n", "\n"),
        linked(json!({"@type": "MobileApplication", "offers": {"price": 0}}))
            + &linked(json!({"offers": {"availability": {"@id": "schema:SoldOut"}}}))
            + &linked(json!({"Offers": offer})),
        linked(
            json!({"offers": {"priceSpecification": [{"price": 25, "priceType": "https://schema.org/ListPrice"}, {"0": offer}]}}),
        ),
        format!("<script type='application/ld+json'>//<![CDATA[\n{{\"offers\": {offer},}}\n//]]></script>"),
        format!("<script type='application/ld+json'>{{broken</script>{graph}"),
    ];
    for page in pages {
        assert_eq!(
            world.read_web("page", &*page, &[]).await.data()["offer"],
            json!({"price": 19.9, "currency": "EUR", "in_stock": false}),
            "{page}"
        );
    }
    let sizes = linked(json!({"offers": [offer, {"availability": "http://schema.org/InStock/"}]}));
    assert_eq!(world.read_web("page", &*sizes, &[]).await.data()["offer"]["in_stock"], true);
}

async fn or_from_the_price_that_is_shown(world: &World) {
    let stating = |price: f64| linked(json!({"offers": {"price": price}}));
    let cases = [
        (stating(10.14), "<span>10</span>,<sup>75</sup>&nbsp;€", json!(10.75)),
        (String::new(), "-20% Now $1,299.00 was $1,599.00", json!(1299)),
        (String::new(), "1&nbsp;299,50 Kč", json!(1299.5)),
        (String::new(), "19.99 24.99", json!(19.99)),
        (stating(2400.0), "$ 2.449", json!(2449)),
        (stating(2.4), "2,449 €", json!(2.449)),
        ("<html lang=de>".into(), "2.449 €", json!(2449)),
        ("<html lang=en>".into(), "$2.449", json!(2.449)),
        (stating(5.0), "Sold out", Value::Null),
        (String::new(), "<sup>$</sup>19<sup>99</sup>", json!(19.99)),
        (String::new(), "<del>$29.99</del> <ins>$19.99</ins>", json!(19.99)),
        (String::new(), "<span hidden>$0.00</span>$19.99 20% off", json!(19.99)),
        (String::new(), "19€99", json!(19.99)),
        (String::new(), "19, 99 €", json!(19.99)),
        (String::new(), "2 for $.99", json!(0.99)),
        (String::new(), "₹1,23,456", json!(123456)),
        ("<header class=price>$0</header>".into(), "$49", json!(49)),
    ];
    for (markup, shown, expected) in cases {
        let page = format!("{markup}<main><p class=price>{shown}</p></main>");
        assert_eq!(
            world.read_web("page", &*page, &[("select", "main"), ("price", ".price")]).await.data()["offer"]["price"],
            expected,
            "{shown}"
        );
    }
}

async fn each_makes_a_list(world: &World) {
    let page = |price: u32| {
        format!("<li>Menu</li><ul><li><a href='/cart'>Buy</a><h2><a href=tea>Tea</a></h2><b>${price}</b><li>Cake</ul>")
    };
    let tea = json!({"content": {"title": "Tea", "text": "Buy\nTea\n$3", "url": world.source.url("/tea")}, "offer": {"price": 3}});
    for params in
        [&[("each", "ul li")][..], &[("select", "ul"), ("each", "li")], &[("select", "ul li"), ("each", "true")]]
    {
        let list = world.read_web("page", &*page(3), &[params, &[("price", "b")]].concat()).await.data();
        assert_eq!(list, json!({"items": [tea, {"content": {"text": "Cake"}}]}));
    }
    assert_eq!(
        world.read_web("page", "<ul></ul>", &[("select", "ul"), ("each", "li")]).await.data(),
        json!({"items": []})
    );

    let rules = json!([{"on": "new_items"}, {"on": "threshold", "field": "offer.price", "op": "lt", "value": 3}]);
    let monitor = world
        .monitor(&*page(3), json!({"endpoint": "page", "params": {"each": "ul li", "price": "b"}, "rules": rules}))
        .await;
    assert_eq!(each(&monitor.sees(&*page(2)).await["matched_rules"], "/items/0/from"), json!([3]));
}

async fn a_long_list_is_whole_and_holds_no_secret(world: &World) {
    let page: String = (0..600).map(|n| format!("<li>{n} hunter22")).collect();
    let params = [("each", "li"), ("secrets", r#"{"key": "hunter22"}"#), ("headers", r#"{"x-key": "{{key}}"}"#)];
    let items: Vec<_> = (0..600).map(|n| json!({"content": {"text": format!("{n} [secret]")}})).collect();
    assert_eq!(world.read_web("page", &*page, &params).await.data(), json!({"items": items}));
    let text = world.read_web("page", "<p>hunter22", &params[1..]).await.data()["content"]["text"].take();
    assert_eq!(text, "[secret]");
}

async fn the_wrong_page_is_a_failed_run(world: &World) {
    for param in ["select", "each", "price"] {
        world.read_web("page", "<p>Back soon", &[(param, ".gone")]).await.refused(
            502,
            "UPSTREAM_ERROR",
            &[param, "matches nothing"],
        );
    }
    let pages = [
        ("<title>Just a moment...</title><p>Checking".into(), "block page"),
        ("<div id=root></div><script>render()</script>".into(), "scripts"),
        ("<title>Shop</title><form action='/errors/validateCaptcha'>Type this</form>".into(), "block page"),
        (
            Reply::ok(format!("<p {}>", (0..400_000).map(|n| format!("a{n} ")).collect::<String>())),
            "thousands of attributes",
        ),
        (Reply::ok("%PDF-1.7").header("content-type", "application/pdf"), "PDF"),
        (Reply::ok("<div>".repeat(100_000)), "nested over 512"),
    ];
    for (page, words) in pages {
        world.read_web("page", page, &[]).await.refused(502, "UPSTREAM_ERROR", &[words]);
    }
}
